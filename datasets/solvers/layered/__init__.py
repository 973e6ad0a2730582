"""Layered pavements."""
