"""Before the fit: a survey laid against a model, and checked."""
