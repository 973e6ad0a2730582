"""Jointed concrete slabs."""
