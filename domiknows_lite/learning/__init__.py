"""The torch side: networks that score decisions, and how they are trained and measured."""
