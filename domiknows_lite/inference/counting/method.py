"""How an example was counted."""

from enum import IntEnum


class Method(IntEnum):
    """Each is less exact than those before it."""

    EXACT = 0
    IMPORTANCE_SAMPLING = 1
    ANNEALING = 2
    BEST_LABELLING = 3
