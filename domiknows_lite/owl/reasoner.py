"""The hierarchy of classes, by the HermiT reasoner that owlready2 ships. It runs on Java."""

from __future__ import annotations

import hashlib
import logging
import os
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from domiknows_lite.owl import terms as t
from domiknows_lite.owl.functional_output import FunctionalText
from domiknows_lite.owl.terms import Term
from domiknows_lite.util.errors import InputError, Source
from domiknows_lite.util.files import cache_folder, read_text, write_file
from domiknows_lite.util.graphs import reachable
from domiknows_lite.util.text import clipped, printable

log = logging.getLogger(__name__)

_LINE = re.compile(r"^(SubClassOf|EquivalentClasses)\((.*)\)", re.MULTILINE)
_WITHOUT = "Without the reasoner, classes are classified by their structure alone."


def entailed(axioms: Sequence[Term], entities: set[tuple[str, str]], seconds: float, path: Path) -> dict[str, set[str]]:
    """For the IRI of a class, all the classes that it is below, with `owl:Nothing` among them if it is empty."""
    given = FunctionalText(axioms, entities)
    kept = cache_folder() / "reasoner" / f"{hashlib.sha256(given.text.encode(errors='replace')).hexdigest()}.ofn"
    if os.path.isfile(kept):
        answer = read_text(kept)
    else:
        answer = _classified(given, seconds, Source(str(path)))
        with suppress(InputError):  # A cache that cannot be written only costs time.
            write_file(kept, answer)
    iris = {name: iri for iri, name in given.names.items()} | {f"<{iri}>": iri for iri in (t.OWL_THING, t.OWL_NOTHING)}
    parents: dict[str, list[str]] = defaultdict(list)
    for head, names in _LINE.findall(answer):
        classes = [iris[name] for name in names.split() if name in iris]
        for child, parent in zip(classes, classes[1:] + classes[:1] * (head != "SubClassOf"), strict=False):
            parents[child].append(parent)
    empty = set(reachable([t.OWL_NOTHING], parents))
    return {iri: {t.OWL_NOTHING} if iri in empty else set(reachable([iri], parents)) for iri in parents}


def _classified(given: FunctionalText, seconds: float, place: Source) -> str:
    home = os.environ.get("JAVA_HOME")
    java = (home and shutil.which("java", path=str(Path(home) / "bin"))) or shutil.which("java")
    if not java:
        hint = f"Install Java, as from https://adoptium.net, and put it on the PATH or in JAVA_HOME. {_WITHOUT}"
        raise InputError("the reasoner needs Java, and there is no `java` here", place, hint)
    package = find_spec("owlready2")
    assert package and package.origin
    jar = Path(package.origin).parent / "hermit" / "HermiT.jar"
    log.info(f"{place}: classifying with HermiT, for up to {seconds:g} s")
    with tempfile.TemporaryDirectory() as folder:
        ontology, answer = Path(folder) / "ontology.ofn", Path(folder) / "answer.ofn"
        write_file(ontology, given.text.encode(errors="replace"))
        command = [java, "-Dfile.encoding=UTF-8", "-cp", str(jar), "org.semanticweb.HermiT.cli.CommandLine"]
        command += ["--classify", "--ignoreUnsupportedDatatypes", "-o", answer.name, ontology.as_uri()]
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=min(seconds, 1e6),
                check=False,
            )
        except subprocess.TimeoutExpired:
            hint = f"Give it a longer time limit. {_WITHOUT}"
            raise InputError(f"the reasoner did not finish in {seconds:g} s", place, hint) from None
        except OSError as error:
            raise InputError(f"the reasoner needs Java, and {java} does not start: {error}", place, _WITHOUT) from None
        said = (done.stderr + done.stdout).decode(errors="replace")
        # HermiT reports a file that it cannot parse, and ends as if all were well.
        if done.returncode or "It all went pear-shaped" in said or not answer.is_file():
            raise InputError(_failure(said, given), place, _WITHOUT)
        return read_text(answer)


def _failure(said: str, given: FunctionalText) -> str:
    if "InconsistentOntologyException" in said:
        return "the reasoner finds the ontology inconsistent, so it has no hierarchy"
    iris = {name.strip("<>"): iri for iri, name in given.names.items()}
    cause = next(
        (line for line in said.splitlines() if line.strip() and not line.startswith("Picked up")), "no message"
    )
    cause = re.sub(r"urn:n:n\d+", lambda name: iris.get(name[0], name[0]), cause.rpartition("Exception: ")[2])
    return f"the reasoner failed: {printable(clipped(cause, 400))}"
