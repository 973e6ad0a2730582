"""How accurate the finite elements are: `python -m pavinv.scripts.validation.axisymmetric`."""
