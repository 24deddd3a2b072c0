"""The inputs that a search may try."""


class Space:
    """An instance, and what else each of its features may be."""
