"""`python -m pavinv.scripts.validation`: the checks of back-calculation."""

from .backcalculation import main

main()
