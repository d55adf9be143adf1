"""One folder per family of methods. Each has a torch-free `builtins.py`, which `registry.py` lists."""
