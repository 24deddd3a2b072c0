"""More rows to explain than a data set has, with no repeat for a tool to gain from."""

import numpy as np
import pandas as pd

_MOST_TRIES = 20


def _crossed(frame, count, rng):
    """Rows that take each cell from one of two random rows."""
    first, second = rng.integers(len(frame), size=(2, count))
    return pd.DataFrame(
        {
            name: column.array.take(np.where(rng.random(count) < 0.5, first, second))
            for name, column in frame.items()
        }
    )


def distinct_rows(rows, count):
    """This many distinct rows of an array or frame: its own first, then crosses of two of them."""
    own, rng = pd.DataFrame(rows), np.random.default_rng(0)
    found = own.drop_duplicates(ignore_index=True)
    for _ in range(_MOST_TRIES):
        if len(found) >= count:
            enough = found.iloc[:count]
            return enough if isinstance(rows, pd.DataFrame) else np.ascontiguousarray(enough)
        found = pd.concat([found, _crossed(own, count, rng)]).drop_duplicates(ignore_index=True)
    raise ValueError(f"These {len(own):,} rows do not give {count:,} distinct ones.")
