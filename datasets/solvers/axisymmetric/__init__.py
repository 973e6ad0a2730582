"""Layered pavements by finite elements, for layers whose modulus depends on the stress."""
