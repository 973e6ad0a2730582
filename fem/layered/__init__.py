"""Flat layers by wavenumber integration: static and dynamic deflections, stresses and strains."""
