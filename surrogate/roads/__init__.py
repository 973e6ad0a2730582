"""Networks that stand in for the finite elements on ordinary roads."""
