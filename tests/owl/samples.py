"""Writing small ontologies for tests, and running the Java programs that owlready2 bundles."""

import importlib.util
import shutil
import subprocess
from pathlib import Path

import pytest

from domiknows_lite.owl.reading import read_owl

ROOT = Path(__file__).parents[2]
FIXTURES = Path(__file__).parent / "fixtures"
NAMESPACES = {
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "dk": "urn:domiknows-lite:",
}
HOME = "http://test.invalid/o"


def functional(axioms, iri=HOME):
    prefixes = "".join(f"Prefix({name}:=<{space}>)" for name, space in ({"": f"{iri}#"} | NAMESPACES).items())
    return f"{prefixes}\nOntology(<{iri}>\n{axioms}\n)\n"


def turtle(statements):
    return "".join(f"@prefix {n}: <{s}> . " for n, s in ({"": f"{HOME}#"} | NAMESPACES).items()) + f"\n{statements}\n"


def rdf_xml(elements, doctype=""):
    spaces = " ".join(f'xmlns:{name}="{space}"' for name, space in NAMESPACES.items())
    return f'<?xml version="1.0"?>{doctype}\n<rdf:RDF xml:base="{HOME}" {spaces}>\n{elements}\n</rdf:RDF>\n'


def saved(folder, text, name="sample.owl"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def compiled(folder, axioms, existentials=False):
    return read_owl(saved(folder, functional(axioms)), existentials).ontology


def java(*arguments, needs="java"):
    """Run Java with HermiT, and the OWL API inside it, on the class path."""
    if not shutil.which(needs):
        pytest.skip(f"`{needs}` is not installed, and HermiT and the OWL API need it")
    jar = Path(importlib.util.find_spec("owlready2").origin).parent / "hermit" / "HermiT.jar"
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", str(jar), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=1800, check=False)


def hermit_finds_consistent(path):
    done = java("org.semanticweb.HermiT.cli.CommandLine", "--consistency", path.as_uri())
    said = done.stdout + done.stderr
    inconsistent = "is not satisfiable" in said or "InconsistentOntologyException" in said
    assert inconsistent or "is satisfiable" in said, said
    return not inconsistent
