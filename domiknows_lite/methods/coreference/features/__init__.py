"""Hand-written features of English mentions, and of pairs of them."""
