"""A user's own torch module as the energy of a whole output."""

from __future__ import annotations

from torch import Tensor

from domiknows_lite.learning.base import Encoder, Setup
from domiknows_lite.learning.user_code import UserDefinition
from domiknows_lite.learning.user_modules import differentiable, make_module, wrong_shape
from domiknows_lite.methods.search.networks.base import Energy, OutputScorer
from domiknows_lite.methods.search.networks.outputs import Outputs


class CustomScorer(OutputScorer):
    """The module takes `[outputs, items, inputs]` and `[outputs, items, concepts]`, and returns a score per output."""

    def __init__(self, setup: Setup, code: UserDefinition, encoder: Encoder) -> None:
        super().__init__(0, 0, starts_from_overlap=False)
        self.module = make_module(code, inputs=encoder.width, concepts=list(setup.schema.names[0]))
        self.encoder, self._guard = encoder, code.guard

    def energy(self, outputs: Outputs) -> Energy:
        vectors = outputs.encoded(self.encoder)

        def total(example: Tensor, output: Tensor) -> Tensor:
            return self._guard(self._scores, vectors.index_select(0, example), outputs.of_items(output))

        return Energy(outputs, total, 4 * (vectors[0].numel() + outputs.layout.places))

    def _scores(self, vectors: Tensor, labels: Tensor) -> Tensor:
        with differentiable(self.module, twice=labels.requires_grad):  # a loss may go through gradient ascent
            result = self.module(vectors, labels)
        if not isinstance(result, Tensor) or result.shape not in ((len(labels),), (len(labels), 1)):
            raise wrong_shape(result, str(len(labels)))
        return result.flatten()
