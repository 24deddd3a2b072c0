"""Figures and paragraphs as the two reports write them."""

import textwrap

import numpy as np


def figure(value, form):
    """A number, or a dash where there was nothing to measure."""
    return format(value, form) if np.isfinite(value) else "–"


def filled(text):
    """With each paragraph wrapped, and each table or list as it is."""
    blocks = (block.strip() for block in text.split("\n\n"))
    return "\n\n".join(
        block
        if block.startswith(("|", "- "))
        else textwrap.fill(block, 100, break_on_hyphens=False)
        for block in blocks
        if block
    )
