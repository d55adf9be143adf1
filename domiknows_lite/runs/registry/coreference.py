"""Chains of mentions, and Prune-and-Score."""

from __future__ import annotations

from domiknows_lite.runs.parameters import REQUIRED, SWITCH, TEXT, Builtin, Role, whole
from domiknows_lite.runs.registry.data import READER_OPTIONS
from domiknows_lite.runs.registry.entries import entry

# fmt: off
COREFERENCE: dict[str, Builtin] = {
    "corefud": entry(Role.DATA, "data.corefud:read_corefud", path=(TEXT, REQUIRED), types=(SWITCH, False),
                     links=(SWITCH, False), **READER_OPTIONS),
    "conll2012": entry(Role.DATA, "data.conll2012:read_conll2012", path=(TEXT, REQUIRED), split=(TEXT, None),
                       fold=(whole(0, 1000), 0), **READER_OPTIONS),
}
# fmt: on
