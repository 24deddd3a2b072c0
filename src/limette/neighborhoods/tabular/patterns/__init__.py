"""Finding the columns that only occur in certain combinations. Start at `search.py`."""
