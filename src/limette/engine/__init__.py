"""A run: from a model and a neighborhood to an explanation."""
