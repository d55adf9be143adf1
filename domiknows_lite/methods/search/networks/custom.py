"""A user's own torch module as the energy of a whole output."""

from __future__ import annotations

from torch import Tensor, nn

from domiknows_lite.learning.base import Encoder
from domiknows_lite.learning.heads.custom import Guard
from domiknows_lite.methods.search.networks.base import Energy, OutputScorer
from domiknows_lite.methods.search.networks.outputs import Outputs
from domiknows_lite.util.errors import InputError


class CustomScorer(OutputScorer):
    """The module takes `[outputs, items, inputs]` and `[outputs, items, concepts]`, and returns a score per output."""

    def __init__(self, module: nn.Module, encoder: Encoder, guard: Guard) -> None:
        super().__init__(0, 0, starts_from_overlap=False)
        self.module, self.encoder, self._guard = module, encoder, guard

    def energy(self, outputs: Outputs) -> Energy:
        vectors = outputs.encoded(self.encoder)

        def total(example: Tensor, output: Tensor) -> Tensor:
            return self._guard(self._scores, vectors.index_select(0, example), outputs.of_items(output))

        return Energy(outputs, total, 4 * (vectors[0].numel() + outputs.layout.places))

    def _scores(self, vectors: Tensor, labels: Tensor) -> Tensor:
        result = self.module(vectors, labels)
        if not isinstance(result, Tensor) or result.shape not in ((len(labels),), (len(labels), 1)):
            found = f"the shape {list(result.shape)}" if isinstance(result, Tensor) else f"a {type(result).__name__}"
            raise InputError(f"the module returned {found}, and should return the shape [{len(labels)}]")
        return result.flatten()
