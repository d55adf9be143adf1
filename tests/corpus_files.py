"""One small corpus in every span format, typed out as each tool saves it."""

import json

TEXTS = ["Zoë Holt works for Brenn Mills.", "Tomas stayed.", "It rained."]
TOKENS = [["Zoë", "Holt", "works", "for", "Brenn", "Mills", "."], ["Tomas", "stayed", "."], ["It", "rained", "."]]
TAGS = [["B-PER", "I-PER", "O", "O", "B-ORG", "I-ORG", "O"], ["B-PER", "O", "O"], ["O", "O", "O"]]
OFFSETS = [[[0, 8, "PER"], [19, 30, "ORG"]], [[0, 5, "PER"]], []]
SPANS = [[[0, 2, "PER"], [4, 6, "ORG"]], [[0, 1, "PER"]], []]
RELATIONS = [[(0, 1, "works_for")], [], []]
NAMES = ["O", "B-PER", "I-PER", "B-ORG", "I-ORG"]
ANNOTATIONS = [
    "T1\tPER 0 8\tZoë Holt\nT2\tORG 19 30\tBrenn Mills\nR1\tworks_for Arg1:T1 Arg2:T2\t\n",
    "T1\tPER 0 5\tTomas\n",
    "",
]


def _records(name, text, tokens, tags, offsets, spans, relations):
    objects = [{"start": start, "end": end, "label": label} for start, end, label in offsets]
    regions = [
        {"id": f"r{n}", "from_name": "ner", "to_name": "text", "type": "labels"}
        | {"value": {"start": start, "end": end, "text": text[start:end], "labels": [label]}}
        for n, (start, end, label) in enumerate(offsets)
    ]
    arrows = [
        {"from_id": f"r{t}", "to_id": f"r{h}", "type": "relation", "direction": "left", "labels": [r]}
        for h, t, r in relations
    ]
    return {
        "spacy.json": [text, {"entities": offsets}],
        "spacy_doc.jsonl": {"text": text, "ents": objects},
        "prodigy.jsonl": {"text": text, "spans": objects, "answer": "accept"}
        | {"relations": [{"head_span": objects[h], "child_span": objects[t], "label": r} for h, t, r in relations]},
        "doccano_triples.jsonl": {"id": name, "text": text, "label": offsets, "Comments": []},
        "doccano.jsonl": {
            "id": name,
            "text": text,
            "entities": [
                {"id": 7 + n, "label": e[2], "start_offset": e[0], "end_offset": e[1]} for n, e in enumerate(offsets)
            ],
            "relations": [{"id": 1, "from_id": 7 + h, "to_id": 7 + t, "type": r} for h, t, r in relations],
        },
        "label_studio.json": {"id": name, "annotations": [{"result": arrows + regions[::-1]}], "data": {"text": text}},
        "label_studio_min.json": {"text": text, "annotation_id": 1, "label": [region["value"] for region in regions]},
        "spert.json": {
            "tokens": tokens,
            "entities": [{"type": label, "start": start, "end": end} for start, end, label in spans],
            "relations": [{"type": r, "head": h, "tail": t} for h, t, r in relations],
        },
        "docred.json": {
            "title": name,
            "sents": [tokens],
            "vertexSet": [
                [{"name": "", "sent_id": 0, "pos": [start, end], "type": label}] for start, end, label in spans
            ],
            "labels": [{"h": h, "t": t, "r": r, "evidence": [0]} for h, t, r in relations],
        },
        "huggingface.jsonl": {"id": name, "tokens": tokens, "ner_tags": tags},
    }


def write_corpus(folder):
    """Every format but Arrow's. The file `NAME.*` has the format NAME."""
    records = list(map(_records, "abc", TEXTS, TOKENS, TAGS, OFFSETS, SPANS, RELATIONS))
    for name in records[0]:
        values = [record[name] for record in records]
        lines = [json.dumps(value, ensure_ascii=False) for value in values]
        text = "\n".join(lines) if name.endswith(".jsonl") else json.dumps(values, indent=1)
        (folder / name).write_text(text + "\n", encoding="utf-8")
    sentences = [
        "".join(f"{token} {tag}\n" for token, tag in zip(*pair, strict=True)) for pair in zip(TOKENS, TAGS, strict=True)
    ]
    (folder / "conll.txt").write_text("\n".join(sentences), encoding="utf-8")
    (folder / "brat").mkdir()
    for name, text, annotations in zip("abc", TEXTS, ANNOTATIONS, strict=True):
        (folder / f"brat/{name}.txt").write_bytes(text.encode())
        (folder / f"brat/{name}.ann").write_bytes(annotations.encode())


def as_dataset():
    import datasets

    tags = datasets.Sequence(datasets.ClassLabel(names=NAMES))
    features = datasets.Features({"tokens": datasets.Sequence(datasets.Value("string")), "ner_tags": tags})
    numbers = [[NAMES.index(tag) for tag in row] for row in TAGS]
    return datasets.Dataset.from_dict({"tokens": TOKENS, "ner_tags": numbers}, features=features)


def facts(example):
    """The labelled items and tuples, by their texts."""
    texts = {item["id"]: item["text"] for item in example.items}
    found = {item["text"]: item["labels"] for item in example.items if item.get("labels")}
    return found | {tuple(map(texts.get, one["of"])): one["labels"] for one in example.record.get("tuples", ())}
