"""Concepts, relations and formulas as frozen values, and the constraint graph over them."""
