"""Structured prediction by search over whole outputs: HC-Nets, SPEN, DVN, InfNet and NLStruct."""
