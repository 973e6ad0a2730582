"""Each solver as a forward model, with the grammar of its model file."""
