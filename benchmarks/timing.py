"""Clocks for the studies."""

import time


def timed(call, *arguments, **options):
    """What a call returns, and its seconds."""
    start = time.perf_counter()
    result = call(*arguments, **options)
    return result, time.perf_counter() - start
