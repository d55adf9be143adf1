"""Argument parsing and printing. One file a verb, imported only when that verb is used."""
