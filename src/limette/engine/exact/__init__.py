"""Explanations from a model's insides, once those are shown to give its own outputs."""
