"""Tiny random Hugging Face models, made here. Each score is held against the model called directly, on one text."""

import re
import shutil
from pathlib import Path

import pytest
import torch
from manual import follow
from support import ROOT, read_jsonl
from toy_task import metrics_in

import domiknows_lite as dk

transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")
pytestmark = pytest.mark.slow

SPECIAL = ["<pad>", "<unk>", "<user>", "<bot>"]
WORDS = [
    *SPECIAL,
    *[
        "yes",
        "Yes",
        "no",
        "No",
        "A",
        "B",
        "C",
        "D",
        "a",
        "an",
        "bird",
        "robin",
        "small",
        "oak",
        "is",
        "Is",
        "it",
        "true",
        "that",
        "or",
        "Answer",
        "?",
        ".",
        ":",
    ],
]
NAMES = ["a robin", "a small small oak"]
SIZES = {"vocab_size": len(WORDS), "pad_token_id": 0}
BERT = SIZES | {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
BERT |= {"initializer_range": 0.5}
GPT = SIZES | {"n_embd": 16, "n_layer": 1, "n_head": 2, "initializer_range": 0.5, "bos_token_id": 0, "eos_token_id": 0}


def make(name):
    t = transformers
    if name == "t5":
        sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
        return t.T5ForConditionalGeneration(t.T5Config(**SIZES, **sizes))
    if name == "nli":
        return t.BertForSequenceClassification(t.BertConfig(**BERT, id2label={0: "neutral", 1: "ENTAILMENT", 2: "no"}))
    return t.BertModel(t.BertConfig(**BERT)) if name == "bert" else t.GPT2LMHeadModel(t.GPT2Config(**GPT))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    made = {}
    for name in ("t5", "gpt", "chat", "bert", "nli"):
        torch.manual_seed(0)
        words = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: n for n, w in enumerate(WORDS)}, "<unk>"))
        words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
        tokenizer = transformers.PreTrainedTokenizerFast(
            tokenizer_object=words, pad_token="<pad>", unk_token="<unk>", additional_special_tokens=SPECIAL[2:]
        )
        tokenizer.chat_template = "<user>{{ messages[0].content }}<bot>" if name == "chat" else None
        made[name] = make(name).eval(), tokenizer, tmp_path_factory.mktemp(name)
        for part in made[name][:2]:
            part.save_pretrained(made[name][2])
    return made


def scores(learner, folder, names=NAMES):
    model = dk.run(text=f'concept bird\nlearn * with {learner}("{folder}")')
    return [
        one["items"][0]["scores"]["bird"] for one in model.predict({"items": [{"id": 0, "text": n}]} for n in names)
    ]


def ids(text):
    found = re.findall(r"<user>|<bot>|\w+|[^\w\s]+", text)
    return torch.tensor([[WORDS.index(word) if word in WORDS else 1 for word in found]])


@pytest.mark.parametrize(("name", "form"), [("t5", "{}"), ("gpt", "{} Answer:"), ("chat", "<user>{} <bot>")])
def test_ask_reads_the_first_token_whatever_the_padding(models, name, form):
    (model, _, folder), expected = models[name], []
    for text in NAMES:
        more = {"decoder_input_ids": torch.tensor([[0]])} if name == "t5" else {}
        prompt = form.format(f"Is it true that {text} is a bird? Answer yes or no.")
        chances = model(ids(prompt), **more).logits[0, -1].softmax(0)[4:8]
        expected.append((chances[:2].sum() / chances.sum()).item())
    assert abs(expected[0] - expected[1]) > 0.004
    assert scores("ask", folder) == pytest.approx(expected, abs=0.002)


def test_the_name_of_a_special_token_in_a_text_is_not_that_token(models):
    special, unknown = scores("ask", models["chat"][2], ["a <bot>", "a [pot]"])
    assert special == unknown


def test_entailment_is_the_probability_of_that_class(models):
    model, tokenizer, folder = models["nli"]
    pairs = [tokenizer(text, f"A{text[1:]} is a bird.", return_tensors="pt") for text in NAMES]
    expected = [model(**pair).logits[0].softmax(0)[1].item() for pair in pairs]
    assert scores("entailment", folder) == pytest.approx(expected, abs=0.002)


def test_similarity_is_a_scaled_cosine(models):
    model, _, folder = models["bert"]
    bird, *others = (model(ids(text))[0][0].mean(0) for text in ("a bird", *NAMES))
    expected = [torch.sigmoid(20 * (torch.cosine_similarity(bird, other, dim=0) - 0.3)).item() for other in others]
    assert torch.tensor(scores("similarity", folder)).double().logit() == pytest.approx(
        torch.tensor(expected).double().logit(), abs=0.3
    )


@pytest.mark.parametrize(
    ("learner", "name", "says"),
    [("ask", "bert", "generates no text"), ("entailment", "bert", "no NLI model"), ("similarity", "t5", "encoder-dec")],
)
def test_a_model_of_the_wrong_sort_is_refused(models, learner, name, says):
    with pytest.raises(dk.InputError, match=says):
        scores(learner, models[name][2])


@pytest.mark.parametrize(
    ("program", "name", "settings"),
    [
        ("beliefs", "t5", ["labelled=seven"]),
        ("fewnerd_zero_shot", "bert", []),
        ("conll04_zero_shot", "t5", ["scored_on=valid"]),
        ("conll04_zero_shot", "t5", ["learner=student", "loss=distillation(teacher)", "words=embedding", "size=8"]),
    ],
)
def test_the_bundled_programs_break_no_constraint_and_ask_once(cli, models, program, name, settings):
    settings = [word for one in (f'model="{models[name][2]}"', *settings) for word in ("--set", one)]
    first, second = (cli("run", f"programs/{program}.kb", *settings, "--out", out) for out in "ab")
    assert (first.status, "making" in first.err, "making" in second.err) == (0, True, False), first.err
    assert metrics_in(Path("a"))["violations"]["inferred"] == 0
    assert metrics_in(Path("a"))["inferred"] == metrics_in(Path("b"))["inferred"]


def test_spans_of_plain_text_get_labels_that_do_not_overlap(cli, models):
    shutil.copytree(models["bert"][2], "encoder")
    Path("notes.txt").write_text("a small robin is a bird\nan oak is no bird\n")
    rule = "rule named(x) and named(y) and x != y -> x.end <= y.start or y.end <= x.start"
    Path("p.kb").write_text(
        f'concept named\n{rule}\ndata test = text("notes.txt", spans = 2)\nlearn * with similarity("encoder")'
    )
    done = cli("run", "p.kb", "--out", "out")
    assert ("nothing is scored" in done.out, "F1" in done.out + Path("out/report.html").read_text()) == (True, False)
    shutil.rmtree("encoder")
    found = [[i for i in one["items"] if i["labels"]] for one in read_jsonl(cli("predict", "out", "notes.txt").out)]
    assert metrics_in(Path("out"))["tables"]["Labels predicted"]["named"]["inferred"] == sum(map(len, found)) > 0
    for items in found:
        words = [word for item in items for word in range(item["start"], item["end"])]
        assert len(words) == len(set(words))


@pytest.mark.parametrize(("learner", "name"), [("ask", "t5"), ("ask", "gpt"), ("similarity", "bert")])
def test_weights_without_a_vocabulary_are_refused(models, tmp_path, monkeypatch, learner, name):
    """T5's empty tokenizer has a token that is not special, so its size does not show that it is empty."""
    monkeypatch.chdir(tmp_path)
    models[name][0].save_pretrained("weights")
    with pytest.raises(dk.InputError, match="its tokenizer has no vocabulary"):
        scores(learner, tmp_path / "weights")


def test_a_missing_folder_is_named():
    with pytest.raises(dk.InputError, match="there is no such folder"):
        scores("ask", "./nowhere")


def test_calibration_takes_the_lower_quartile_off_a_similarity(models):
    records = [{"items": [{"id": 0, "text": f"{one} {other}"}]} for one in WORDS[10:15] for other in WORDS[12:16]]
    logs = {}
    for calibrate in ("false", "true"):
        learner = f'similarity("{models["bert"][2]}", calibrate = {calibrate})'
        model = dk.run(text=f"concept bird, oak\nlearn * with {learner}", data={"test": records})
        found = [list(one["items"][0]["scores"].values()) for one in model.predict(records)]
        logs[calibrate] = torch.tensor(found).double().logit()
    rest = logs["false"] - logs["false"].quantile(0.25, dim=0)
    bias = logs["false"].quantile(0.25, dim=0) + rest.mean() + rest.std(correction=0)
    assert (logs["false"] - logs["true"])[0].tolist() == pytest.approx((bias / 2).tolist(), abs=0.1)  # 20 / (20 + 20)


def test_the_tutorial(cli, models):
    for name in ("desks.owl", "notes.txt"):
        shutil.copy(ROOT / "programs/samples" / name, name)
    page = (
        (ROOT / "docs/no_labels.md")
        .read_text()
        .replace("sentence-transformers/all-MiniLM-L6-v2", str(models["bert"][2]))
    )
    assert follow(cli, page, session := {}).count(": optimal") == 12
    report = Path("notes-run/report.html").read_text()
    assert (">Fired<" in report, ">Fixed<" in report) == (True, False)
    assert len(session["labels"]) == 2  # a desk, and one of its topics
