"""Work on several processes: training under torchrun, and tasks on local cores or Ray."""
