"""The language server. Only `server.py` needs pygls, and nothing here imports torch or runs the code of a program."""
