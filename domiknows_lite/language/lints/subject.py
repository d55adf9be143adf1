"""What a lint looks at."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property

from domiknows_lite.language import syntax
from domiknows_lite.language.loading import LoadedFile
from domiknows_lite.language.variables import Variable, variables_of
from domiknows_lite.ontology.taxonomy import Taxonomy


class Subject:
    """A file that has no errors, and the concepts that its program learns."""

    def __init__(self, file: LoadedFile, learned: Collection[str]) -> None:
        self.file, self.learned = file, learned
        self.ontology, self.taxonomy = file.ontology, Taxonomy(file.ontology)

    @cached_property
    def rules(self) -> list[syntax.Rule]:
        return [statement for statement in self.file.statements if isinstance(statement, syntax.Rule)]

    @cached_property
    def expressions(self) -> list[tuple[syntax.Expression, list[Variable]]]:
        """Each rule's formula and each value's term, with its variables."""
        terms = [one.term for one in self.file.statements if isinstance(one, syntax.NamedValue)]
        wholes = [*(rule.formula for rule in self.rules), *terms]
        return [(whole, variables_of(whole, self.ontology.values)) for whole in wholes]
