"""Tiny random models of several architectures, each held against transformers called directly."""

import json
import logging
import sqlite3
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from support import examples_of

import domiknows_lite as dk
from domiknows_lite.learning.base import Batch
from domiknows_lite.learning.encoders.transformer import Transformer
from domiknows_lite.learning.encoders.vector_cache import VectorCache
from domiknows_lite.learning.pretrained import Pretrained
from domiknows_lite.util.errors import InputError

transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")
pytestmark = pytest.mark.slow

VOCABULARY = ["<pad>", "<unk>", "a", "b", "c", "yes", "no"]
WORDS, PIECES = ["a", "c", "b", "b"], [2, 4, 3, 3]
SIZES = {"vocab_size": 16, "hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "pad_token_id": 0}
SIZES |= {"initializer_range": 0.5}
OWN = {
    "gpt2": {"bos_token_id": 0, "eos_token_id": 0},
    "longformer": {"intermediate_size": 16, "attention_window": [4, 4, 8, 8]},
    "modernbert": {"intermediate_size": 16, "bos_token_id": 0, "eos_token_id": 0, "cls_token_id": 0, "sep_token_id": 0},
    "albert": {"intermediate_size": 16, "embedding_size": 8, "num_hidden_groups": 2},
    "xlnet": {"d_inner": 16, "d_head": 8},
}


def make(folder, kind, auto_class="AutoModel", **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **SIZES | OWN.get(kind, {"intermediate_size": 16}) | settings)
    model = getattr(transformers, auto_class).from_config(config).eval()
    model.save_pretrained(folder)
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: n for n, w in enumerate(VOCABULARY)}, "<unk>"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>").save_pretrained(folder)
    return model


def encoder_of(folder, layer=None, frozen=True, origin=None):
    setup = SimpleNamespace(locate=lambda _: folder, from_data=lambda measure: origin or measure(()))
    return Transformer(setup, "tiny", frozen, layer, 0.1).eval()


def vectors(encoder, words=WORDS):
    examples = examples_of([{"tokens": words, "items": [{"id": 0, "start": 0, "end": 1}]}])
    encoder.prepare(examples)
    return encoder(Batch(examples, torch.device("cpu"))).words.detach()


def states(model, pieces=PIECES):
    return [state[0].detach() for state in model(torch.tensor([pieces]), output_hidden_states=True).hidden_states]


def old_origin(folder):
    """What a run saved, and the cache was named by, when a layer was read by cutting the model off there."""
    return {key: encoder_of(folder)._model.origin[key] for key in ("revision", "width", "model")}


assert_close = partial(torch.testing.assert_close, rtol=2e-3, atol=2e-3)  # the cache has 16 bits


@pytest.mark.parametrize(
    ("kind", "layers_kept"),
    [("bert", 2), ("gpt2", 2), ("modernbert", 2), ("longformer", 2), ("xlnet", 2), ("albert", 4)],
)
def test_a_layer_is_the_hidden_state_of_that_number(tmp_path, kind, layers_kept):
    wanted = states(make(tmp_path, kind))
    for layer in (1, 2, 4):
        assert_close(vectors(encoder_of(tmp_path, layer)), wanted[layer])
    tuned = encoder_of(tmp_path, 2, frozen=False)
    assert_close(vectors(tuned), wanted[2])
    assert tuned.tuned.model.config.num_hidden_layers == layers_kept


def test_xlnet_reads_a_text_longer_than_a_window(tmp_path):
    model = make(tmp_path, "xlnet", num_hidden_layers=1)
    found = vectors(encoder_of(tmp_path), WORDS * 150)
    assert len(found) == 600
    assert_close(found[:300], states(model, (PIECES * 150)[:510])[-1][:300])


def test_a_model_with_no_room_for_a_word_is_refused(tmp_path):
    make(tmp_path, "bert", max_position_embeddings=2)
    with pytest.raises(InputError, match="no room for a word"):
        vectors(encoder_of(tmp_path))


def test_bertweet_has_no_fast_tokenizer(tmp_path):
    model = make(tmp_path, "roberta", pad_token_id=1)
    (tmp_path / "tokenizer.json").unlink()
    (tmp_path / "vocab.txt").write_text("a 1\nb@@ 1\nab 1\n")
    (tmp_path / "bpe.codes").write_text("a b</w> 1\n")
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "BertweetTokenizer"}')
    pieces = states(model, [0, 4, 5, 6, 6, 2])[-1]  # <s> a b@@ ab ab </s>
    wanted = torch.stack([pieces[1], pieces[2:4].mean(0), torch.zeros(16), pieces[4]])
    assert_close(vectors(encoder_of(tmp_path), ["a", "bab", "", "ab"]), wanted)


def test_right_vectors_of_an_older_cache_are_kept_and_wrong_ones_are_not(tmp_path, monkeypatch):
    for kind in ("bert", "gpt2"):
        wanted, marked = states(make(folder := tmp_path / kind, kind))[2], torch.full((4, 16), 7.0)
        VectorCache([old_origin(folder), 2], 16).store([WORDS], marked.numpy())
        assert_close(vectors(encoder_of(folder, 2)), marked if kind == "bert" else wanted)
        with monkeypatch.context() as patch:
            patch.setattr(Pretrained, "model", lambda *_, **__: pytest.fail("it loaded the model again"))
            assert_close(vectors(encoder_of(folder, 2)), marked if kind == "bert" else wanted)


def test_a_stored_run_gets_the_vectors_that_it_was_trained_on(tmp_path):
    model = make(tmp_path, "gpt2")
    vectors(encoder_of(tmp_path, 2))
    normalised = model.ln_f(states(model)[2]).detach()
    assert_close(vectors(encoder_of(tmp_path, 2, origin=old_origin(tmp_path))), normalised)


def without(folder, part):
    weights = load_file(path := folder / "model.safetensors")
    kept = {name: tensor.clone() for name, tensor in weights.items() if part not in name}
    assert len(kept) < len(weights)
    del weights
    save_file(kept, path, {"format": "pt"})


@pytest.mark.parametrize("frozen", [True, False])
def test_missing_weights_are_refused_even_if_their_vectors_are_cached(tmp_path, frozen):
    make(tmp_path, "bert")
    without(tmp_path, "layer.1.output.dense")
    VectorCache([old_origin(tmp_path), None], 16).store([WORDS], np.ones((4, 16)))
    with pytest.raises(InputError, match=r"2 of them would be random: `encoder.layer.1.output.dense.bias` is not in"):
        vectors(encoder_of(tmp_path, frozen=frozen))


def test_weights_of_another_shape_are_refused(tmp_path):
    make(tmp_path, "bert")
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"vocab_size": 20}))
    with pytest.raises(InputError, match=r"has the shape \[16, 16\], where config.json asks for \[20, 16\]"):
        vectors(encoder_of(tmp_path))


def test_a_masked_language_model_needs_no_pooler(tmp_path):
    model = make(tmp_path, "roberta", "AutoModelForMaskedLM")
    assert_close(vectors(encoder_of(tmp_path)), states(model)[-1])


@pytest.mark.parametrize(
    ("learner", "kind", "auto_class", "part"),
    [
        ("similarity", "bert", "AutoModel", "word_embeddings"),
        ("entailment", "bert", "AutoModelForSequenceClassification", "pooler"),
        ("ask", "gpt2", "AutoModelForCausalLM", "ln_f"),
    ],
)
def test_zero_shot_learners_refuse_missing_weights(tmp_path, monkeypatch, learner, kind, auto_class, part):
    make(tmp_path, kind, auto_class, id2label={0: "entailment", 1: "neutral"})
    without(tmp_path, part)

    def predict():
        model = dk.run(text=f'concept bird\nlearn * with {learner}("{tmp_path.as_posix()}")')
        return list(model.predict([{"items": [{"id": 0, "text": "a b"}]}]))

    with monkeypatch.context() as patch:  # fills the cache as a release without the check did
        patch.setattr(Pretrained, "_require_weights", lambda *_, **__: None)
        patch.setattr(VectorCache, "checked", lambda *_: True)
        predict()
    with pytest.raises(InputError, match=f"would be random: `.*{part}"):
        predict()


def test_a_cache_that_cannot_be_made_does_not_stop_the_encoder(tmp_path, monkeypatch, caplog):
    model = make(tmp_path, "bert")
    monkeypatch.setenv("DOMIKNOWS_CACHE", str(tmp_path / "config.json" / "cache"))
    with caplog.at_level(logging.WARNING):
        for _ in range(2):
            assert_close(vectors(encoder_of(tmp_path)), states(model)[-1])
    assert caplog.text.count("cannot write to the cache") == 1


def test_a_read_only_cache_is_read_and_left_as_it_is(monkeypatch):
    (cache := VectorCache("model", 1)).store([["old"]], np.array([[1.0]]))
    before, connect = cache.path.read_bytes(), sqlite3.connect
    # Permissions do not bind root. This is how SQLite opens a file that it may not write.
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, **given: connect(path and f"{path.as_uri()}?mode=ro", uri=True, **given)
    )
    cache = VectorCache("model", 1)
    assert cache.missing([["old"], ["new"]]) == [["new"]]
    cache.store([["new"]], np.array([[2.0]]))
    assert cache.load([["new"], ["old"]]).tolist() == [[2], [1]]
    assert cache.path.read_bytes() == before


@pytest.mark.parametrize("kind", ["bert", "gpt2", "albert"])
def test_a_list_of_layers_is_their_mean(tmp_path, kind):
    wanted = states(make(tmp_path, kind))
    for layers in ([1, 3], [2, 4]):
        assert_close(vectors(encoder_of(tmp_path, layers)), (wanted[layers[0]] + wanted[layers[1]]) / 2)


@pytest.mark.parametrize("frozen", [True, False])
def test_standardised_vectors_have_the_training_words_mean_and_deviation(tmp_path, frozen):
    wanted = states(make(tmp_path, "bert"))[2]
    training = examples_of([{"tokens": WORDS, "items": []}])
    setup = SimpleNamespace(locate=lambda _: tmp_path, from_data=lambda measure: measure(training))
    found = vectors(Transformer(setup, "tiny", frozen, 2, 0.1, standardise=True).eval())
    assert_close(found, (wanted - wanted.mean(0)) / wanted.std(0), atol=0.05)
