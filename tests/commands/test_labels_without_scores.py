"""`infer --trust` and `export --to json-schema`, for a model that gives only labels."""

import json
from pathlib import Path

import jsonschema
import pytest
from support import ROOT, read_jsonl, write_jsonl

import domiknows_lite as dk

ONTOLOGY = """concept agent
concept person is-a agent
concept firm is-a agent
concept place
disjoint person, firm, place
concept work_for has-a employee: person, employer: firm
describe work_for "{employee} works for {employer}"
"""
ITEMS = [{"id": "a", "text": "Ann", "labels": ["person"]}, {"id": "b", "text": "Acme", "labels": ["place"]}]
RECORD = {"items": ITEMS, "tuples": [{"of": ["a", "b"], "labels": ["work_for"]}]}


def infer(record, **options):
    (result,) = dk.infer(dk.parse_ontology(ONTOLOGY), [record], **options)
    return result


def test_trust_is_the_same_as_scores_written_by_hand():
    def scores(*true):
        return {name: 0.8 if name in true else 0.2 for name in ("agent", "person", "firm", "place")}

    items = [{"id": "a", "scores": scores("agent", "person")}, {"id": "b", "scores": scores("place")}]
    by_hand = infer({"items": items, "tuples": [{"of": ["a", "b"], "scores": {"work_for": 0.8}}]})
    trusted = infer(RECORD, trust=0.8)
    assert trusted["objective"] == pytest.approx(by_hand["objective"])
    assert [item["labels"] for item in trusted["items"]] == [["agent", "person"], ["place"]]
    assert [one for one in trusted["tuples"] if one["labels"]] == []


def test_scores_and_known_come_before_labels():
    items = [ITEMS[0] | {"scores": {"place": 0.9}}, ITEMS[1] | {"known": {"firm": True}}]
    assert [item["labels"] for item in infer({"items": items}, trust=0.99)["items"]] == [["place"], ["agent", "firm"]]


def test_the_command_says_what_it_repaired_and_without_trust_what_to_add(cli):
    Path("o.kb").write_text(ONTOLOGY)
    write_jsonl(Path("r.jsonl"), [RECORD])
    (result,) = read_jsonl(cli("infer", "o.kb", "r.jsonl", "--trust", "0.9", "--explain").out)
    (repair,) = result["explanations"]
    assert "is false although the input has that label" in repair["text"]
    assert repair["concept"] == "work_for"
    assert "add --trust 0.9" in cli("infer", "o.kb", "r.jsonl").err


@pytest.mark.parametrize("trust", [0.5, 1, float("nan"), "0.9", True])
def test_trust_is_between_a_half_and_one(trust):
    with pytest.raises(dk.InputError, match=r"above 0\.5 and below 1"):
        infer(RECORD, trust=trust)


def schema_of(cli, path):
    schema = json.loads(cli("export", path, "--to", "json-schema").out)
    jsonschema.Draft202012Validator.check_schema(schema)
    return schema


def test_the_schema_admits_a_record_and_no_label_of_the_wrong_sort(cli):
    Path("o.kb").write_text(ONTOLOGY)
    validator = jsonschema.Draft202012Validator(schema := schema_of(cli, "o.kb"))
    assert validator.is_valid(RECORD)
    assert "<employee> works for <employer>" in json.dumps(schema)
    assert not validator.is_valid(RECORD | {"items": [ITEMS[0] | {"labels": ["work_for"]}]})
    assert not validator.is_valid(RECORD | {"tuples": [{"of": ["a"], "labels": ["work_for"]}]})


def least_instance(schema):
    schema = schema.get("anyOf", [schema])[0]
    if schema["type"] == "object":
        assert (schema["required"], schema["additionalProperties"]) == (list(schema["properties"]), False)
        return {name: least_instance(inner) for name, inner in schema["properties"].items()}
    if schema["type"] == "array":
        return [least_instance(schema["items"])] * schema.get("minItems", 1)
    return schema.get("enum", ["a" if schema["type"] == "string" else 1])[0]


@pytest.mark.parametrize("name", ["conll04", "knapsack", "sudoku", "tagging", "intents", "grid_paths", "msprl"])
def test_infer_reads_what_the_schema_of_a_bundled_program_asks_for(cli, name):
    record = least_instance(schema := schema_of(cli, path := ROOT / f"programs/{name}.kb"))
    jsonschema.validate(record, schema)
    write_jsonl(Path("r.jsonl"), [record | {"tuples": []}])
    done = cli("infer", path, "r.jsonl", "--trust", "0.9")
    assert read_jsonl(done.out)[0]["status"] in ("optimal", "infeasible"), done.err
