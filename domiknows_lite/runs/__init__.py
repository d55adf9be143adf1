"""Run folders: train into one, resume it, load it, predict with it, and sweep over many."""
