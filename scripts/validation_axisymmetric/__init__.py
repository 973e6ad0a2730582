"""How accurate the finite elements are: `python -m pavinv.scripts.validation_axisymmetric`."""
