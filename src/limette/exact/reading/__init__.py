"""Read a fitted model, with the steps before it, into a `Structure`."""

from limette.exact.reading.freshness import Watch
from limette.exact.reading.models import read

__all__ = ["Watch", "read"]
