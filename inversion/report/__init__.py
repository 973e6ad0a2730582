"""The report of a back-calculation."""
