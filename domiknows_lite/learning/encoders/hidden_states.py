"""Reads one layer of a Hugging Face model, running as few of the layers above it as gives the same vectors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

Read = Callable[..., Tensor]
"""From a model and its inputs by name, to a vector per piece."""


def model_output(model: Any, **inputs: Tensor) -> Tensor:
    return model(**inputs, return_dict=True)[0]


def _last_layer_output(model: Any, **inputs: Tensor) -> Tensor:
    """GPT-2 and ModernBERT normalise after their last layer, with weights that are meant for no other."""
    depth, seen = model.config.num_hidden_layers, []
    layers = next(part for part in model.modules() if isinstance(part, nn.ModuleList) and len(part) == depth)
    with layers[-1].register_forward_hook(lambda _layer, _inputs, output: seen.append(output)):
        model(**inputs)
    return seen[-1] if isinstance(seen[-1], Tensor) else seen[-1][0]


def _hidden_state(layer: int, model: Any, **inputs: Tensor) -> Tensor:
    return model(**inputs, output_hidden_states=True, return_dict=True).hidden_states[layer]


def _mean_hidden_state(layers: Sequence[int], model: Any, **inputs: Tensor) -> Tensor:
    states = model(**inputs, output_hidden_states=True, return_dict=True).hidden_states
    return torch.stack([states[layer] for layer in layers]).mean(dim=0)


def reader_of_layers(load: Callable[..., Any], layers: Sequence[int], pieces: list[int]) -> tuple[Any, Read]:
    """As `reader_of_layer`, for the mean of several layers."""
    model, read = reader_of_layer(load, max(layers), pieces)
    # A shorter model that needs a hook has normalised its last hidden state.
    return load() if read is _last_layer_output else model, partial(_mean_hidden_state, layers)


def first_layers(config: Any, layer: int) -> dict[str, Any]:
    """The settings of a model that ends at `layer`. A list with an entry for each layer is cut too."""
    lists = {name: value for name, value in config.to_dict().items() if isinstance(value, list)}
    by_layer = {name: value[:layer] for name, value in lists.items() if len(value) == config.num_hidden_layers}
    return {"num_hidden_layers": layer, **by_layer}


def reader_of_layer(load: Callable[..., Any], layer: int | None, pieces: list[int]) -> tuple[Any, Read]:
    """A model, and how to read from it what transformers calls `hidden_states[layer]`.

    `load` takes changes to the configuration. Architectures differ in what a shorter model computes, so it is used
    only if it agrees with the whole one on `pieces`.
    """
    whole = load()
    if layer in (None, whole.config.num_hidden_layers):
        return whole, model_output
    assert layer is not None
    inputs = {"input_ids": torch.tensor([pieces]), "attention_mask": torch.ones(1, len(pieces), dtype=torch.long)}
    with torch.no_grad():
        wanted = _hidden_state(layer, whole, **inputs)
        if wanted.shape != (1, len(pieces), whole.config.hidden_size):
            raise ValueError(f"its layer {layer} has no vector for each piece")
        with suppress(Exception):  # each architecture refuses a change of depth in its own way
            short = load(**first_layers(whole.config, layer))
            for read in (model_output, _last_layer_output):
                if torch.allclose(read(short, **inputs), wanted, rtol=1e-4, atol=1e-5):
                    return short, read
    return whole, partial(_hidden_state, layer)
