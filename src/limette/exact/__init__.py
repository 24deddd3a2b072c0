"""The same weights with no sampling, for models that are a sum over trees or over columns."""
