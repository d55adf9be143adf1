"""What every learner of chains adds to the report and to `predict`."""

from __future__ import annotations

from collections.abc import Callable

from domiknows_lite.data.example import Record
from domiknows_lite.grounding.schema import Schema
from domiknows_lite.learning.base import Learner
from domiknows_lite.learning.metrics.illustrations import Illustrator
from domiknows_lite.methods.coreference.chains.illustration import ChainIllustrator
from domiknows_lite.methods.coreference.chains.writer import chain_writer


class ChainLearner(Learner):
    chain_relation: str
    """The relation whose true tuples join mentions into chains."""

    def illustrator(self) -> Illustrator:
        return ChainIllustrator(self.chain_relation)

    def writers(self, schema: Schema) -> dict[str, Callable[[Record, int], str]]:
        return {"conll": chain_writer(schema, self.chain_relation)}
