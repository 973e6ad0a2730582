"""The fit itself, which knows nothing of pavements."""
