"""From moduli and basins to what a pavement engineer designs with."""
