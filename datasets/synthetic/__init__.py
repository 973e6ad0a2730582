"""Synthetic data: sampling, noise, simulations and databases."""
