"""Reads and follows the examples of the manual."""

import re
import shlex
from pathlib import Path


def blocks(text):
    """The language, the file name if it has one, and the content of each fenced block."""
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def follow(cli, text, session):
    """Saves each named block, runs the Python and the commands, and returns what the commands print."""
    printed = ""
    for language, name, content in blocks(text):
        if name:
            Path(name).write_text(content)
        elif language == "python":
            exec(content, session)
        for line in content.splitlines() if language == "sh" else ():
            done = cli(*shlex.split(line)[1:])
            assert done.status == 0, done.err
            printed += done.out
    return printed
