"""A prompt: its sources, and what is left of it without some of them."""
