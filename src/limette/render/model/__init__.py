"""Views of a whole model: its report, its plots, and a comparison of two."""
