"""Imports come from disk alone, and loading has no other effect."""

import json
import socket
import subprocess
import sys

import pytest
from owl.samples import FIXTURES, HOME, ROOT, compiled, functional, rdf_xml, saved, turtle

from domiknows_lite import infer, load_ontology
from domiknows_lite.owl.reading import read_owl
from domiknows_lite.util.errors import InputError

BASE = "http://test.invalid/base"
MAIN = functional(f"Import(<{BASE}>) SubClassOf(:A <{BASE}#B>)")
LIBRARY = functional("SubClassOf(:B :C)", BASE)
CATALOG = '<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">{}</catalog>'


@pytest.fixture
def server():
    """A port of our own, which must see no connection."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        socket.setdefaulttimeout(2)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            socket.setdefaulttimeout(None)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_neighbour_is_matched_by_its_iri_and_not_its_name(tmp_path):
    saved(tmp_path, functional("SubClassOf(:Wrong :C)", "http://test.invalid/other"), "base.owl")
    saved(tmp_path, "<broken base", "broken.owl")
    library = saved(tmp_path, LIBRARY, "renamed.ofn")
    document = read_owl(saved(tmp_path, MAIN))
    assert document.files == (tmp_path / "sample.owl", library)
    assert {(a.child, a.parent, a.source.file) for a in document.ontology.axioms} == {
        ("A", "B", str(tmp_path / "sample.owl")),
        ("B", "C", str(library)),
    }
    assert not document.warnings


def test_the_catalog_wins_over_neighbours(tmp_path):
    saved(tmp_path, functional("SubClassOf(:B :Old)", BASE), "base.owl")
    saved(tmp_path, LIBRARY, "lib/base v2.owl")
    entry = f'<group xml:base="lib/"><uri name="{BASE}" uri="base%20v2.owl"/></group>'
    saved(tmp_path, CATALOG.format(entry), "catalog-v001.xml")
    assert set(read_owl(saved(tmp_path, MAIN)).ontology.by_name) == {"thing", "A", "B", "C"}


def test_a_cycle_is_read_once_and_declarations_cross_files(tmp_path):
    saved(tmp_path, functional(f"Import(<{HOME}>) Declaration(DataProperty(:age)) SubClassOf(:B :C)", BASE), "b.owl")
    main = turtle(f"<{HOME}> a owl:Ontology ; owl:imports <{BASE}> . <{BASE}#age> a owl:FunctionalProperty .")
    document = read_owl(saved(tmp_path, main))
    assert (len(document.files), len(document.ontology.axioms)) == (2, 1)
    assert [skip.reason for skip in document.ontology.skipped] == ["it is about data values"]


def test_two_copies_of_an_import_draw_a_warning(tmp_path):
    saved(tmp_path, LIBRARY, "a_copy.owl")
    saved(tmp_path, LIBRARY, "base.owl")
    (warning,) = read_owl(saved(tmp_path, MAIN)).warnings
    assert "a_copy.owl" in warning and "base.owl is used" in warning


@pytest.mark.parametrize(
    "template",
    [
        functional("Import(<URL>) SubClassOf(:A :B)"),
        rdf_xml('<owl:Ontology><owl:imports rdf:resource="URL"/></owl:Ontology>'),
    ],
    ids=["functional", "rdf-xml"],
)
def test_a_missing_import_is_named_and_not_fetched(template, server, tmp_path):
    url = f"{server}/base.owl"
    saved(tmp_path, CATALOG.format(f'<uri name="{url}" uri="{server}/mirror.owl"/>'), "catalog-v001.xml")
    document = read_owl(saved(tmp_path, template.replace("URL", url)))
    assert url in document.warnings[0] and "catalog-v001.xml" in document.warnings[0]
    assert [skip.axiom for skip in document.ontology.skipped] == [f"Import {url}"]


@pytest.mark.parametrize(
    "context", ['"URL"', '[{}, ["URL"]]', '{"@import": "URL"}', '{"p": {"@id": "a:p", "@context": "URL"}}']
)
def test_a_json_ld_context_is_not_fetched(context, server, tmp_path):
    text = f'{{"@context": {context.replace("URL", server + "/c")}, "@id": "a:b", "p": {{"a:q": 1}}}}'
    with pytest.raises(InputError, match="nothing is ever fetched"):
        read_owl(saved(tmp_path, text))


@pytest.mark.parametrize(
    ("doctype", "cause"),
    [
        ('[<!ENTITY e SYSTEM "private.txt">]', "external XML entity"),
        ('[<!ENTITY e SYSTEM "URL/e">]', "external XML entity"),
        ('SYSTEM "URL/owl.dtd"', "never read"),
        ("[<!ENTITY % p \"<!ENTITY e 'x'>\">%p;]", "parameter entity"),
        ('[<!ENTITY e "&later;"><!ENTITY later "x">]', "not declared before"),
        ('[<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)) + "]", "expands"),
        (f'[<!ENTITY e "{"x" * 999}">]', "times its size"),
    ],
)
def test_entities_read_no_file_and_do_not_run_away(doctype, cause, server, tmp_path):
    saved(tmp_path, "private", "private.txt")
    element = f'<owl:Class rdf:ID="A"><rdfs:label>{"&e;" * 5000}</rdfs:label></owl:Class>'
    with pytest.raises(InputError, match=cause):
        read_owl(saved(tmp_path, rdf_xml(element, f"<!DOCTYPE rdf:RDF {doctype.replace('URL', server)}>")))


def test_loading_imports_no_named_module_and_no_needless_library(tmp_path):
    saved(tmp_path, "open('ran', 'w').close()", "named_module.py")
    space = "http://www.lesfleursdunormal.fr/static/_downloads/owlready_ontology.owl#"
    header = f'<owl:Ontology rdf:about=""><python_module xmlns="{space}">named_module</python_module></owl:Ontology>'
    saved(tmp_path, rdf_xml(f'{header}<owl:Class rdf:ID="A"/>'))
    script = (
        f"import json, sys; sys.path.append({str(ROOT)!r}); from domiknows_lite.owl.reading import read_owl; "
        "assert read_owl('sample.owl').ontology.concepts; print(json.dumps(list(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert {"named_module", "torch", "rdflib", "pyhornedowl"}.isdisjoint(json.loads(done.stdout))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["named_module.py", "sample.owl"]


def test_loads_share_no_state(tmp_path):
    first = read_owl(FIXTURES / "staff.rdf").ontology
    for parent in ("Before", "After"):
        text = rdf_xml(f'<owl:Class rdf:ID="A"><rdfs:subClassOf rdf:resource="#{parent}"/></owl:Class>')
        assert [axiom.parent for axiom in read_owl(saved(tmp_path, text)).ontology.axioms] == [parent]
    assert list(compiled(tmp_path, "Declaration(Class(:Z))").by_name) == ["thing", "Z"]
    assert read_owl(FIXTURES / "staff.rdf").ontology == first


@pytest.mark.parametrize(
    "entries",
    [
        '<rewriteURI uriStartString="http://test." rewritePrefix="wrong/"/>'
        '<rewriteURI uriStartString="http://test.invalid/" rewritePrefix="lib/v2-"/>',
        '<nextCatalog catalog="catalog-v001.xml"/><nextCatalog catalog="lib/next.xml"/>',
        f'<rewriteURI uriStartString="http://" rewritePrefix="wrong/"/><uri name="{BASE}" uri="lib/v2-base"/>',
    ],
    ids=["longest rewrite", "next, and a circle", "exact first"],
)
def test_rewrites_and_further_catalogs(entries, tmp_path):
    library = saved(tmp_path, LIBRARY, "lib/v2-base")
    saved(tmp_path, CATALOG.format(f'<uri name="{BASE}" uri="v2-base"/>'), "lib/next.xml")
    saved(tmp_path, CATALOG.format(entries), "catalog-v001.xml")
    document = read_owl(saved(tmp_path, MAIN))
    assert (document.files[1], document.warnings) == (library, ())


def test_a_catalog_fetches_nothing(tmp_path, server):
    entries = f'<rewriteURI uriStartString="http://" rewritePrefix="{server}/"/><nextCatalog catalog="{server}/c"/>'
    saved(tmp_path, CATALOG.format(entries), "catalog-v001.xml")
    (warning,) = read_owl(saved(tmp_path, MAIN)).warnings
    assert f"next catalog {server}/c, which is not on disk" in warning


@pytest.mark.parametrize(
    ("namespace", "former", "name"),
    [
        ("http://a.invalid/contacts/0.1/", "0", "contacts"),
        ("http://a.invalid/geo/2003/01/v2#", "v2", "geo"),
        ("http://www.shop.invalid/", "www", "shop"),
    ],
)
def test_a_prefix_is_a_word_and_the_former_one_still_works(namespace, former, name, tmp_path):
    saved(tmp_path, functional(f"SubClassOf(:A <{namespace}A>)", "http://test.invalid/own"))
    ontology = load_ontology(saved(tmp_path, f'import "sample.owl"\nconcept b is-a `{former}:A`\n', "a.kb"))
    assert {(a.child, a.parent) for a in ontology.axioms} == {("own:A", f"{name}:A"), ("b", f"{name}:A")}
    (result,) = infer(ontology, [{"items": [{"id": 0, "scores": {f"{former}:A": 0.9}}]}])
    assert result["items"][0]["labels"] == [f"{name}:A"]
