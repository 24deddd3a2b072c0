"""Small sets of columns that are nearly collinear, in spite of gaps and a few wild rows."""

from collections.abc import Iterator

import numpy as np

from limette.arrays import Floats, Ints

WINDOW = 512
_ROWS = 2048
_ROWS_A_COLUMN = 3
_LEAST_ROWS = 16
_PASSES = 6
_TRIMS, _TRIMMED = 3, 0.02
_RIDGE = 1e-11


def collinear_sets(table: Floats, unexplained: float) -> Iterator[tuple[Ints, Floats]]:
    """Columns, and coefficients under which their sum is nearly constant. NaN is a gap.

    One column of each set has at most the share `unexplained` of its variance left by the others.
    """
    width = min(WINDOW, max(len(table) // _ROWS_A_COLUMN, 4))
    for start in range(0, max(table.shape[1] - width // 2, 1), width // 2):
        window = table[:, start : start + width]
        for rows, columns in _complete_parts(window):
            part = window[np.ix_(rows[:_ROWS], columns)]
            for members, coefficients in _despite_dirt(part, unexplained):
                yield start + columns[members], coefficients


def _complete_parts(table: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Rows and columns without a gap. Each part is built around a column that none had before."""
    known = np.isfinite(table.T)
    fullest = np.argsort(-known.sum(axis=1), kind="stable").tolist()
    waiting = [column for column in fullest if known[column].sum() >= _LEAST_ROWS]
    for _ in range(_PASSES):
        if not waiting:
            return
        rows, columns = known[waiting[0]], list[int]()
        enough = max(min(rows.sum() / 4, _ROWS / 2), _LEAST_ROWS)
        for column in fullest:
            left = (rows & known[column]).sum()
            if left == rows.sum() or left >= max(enough, _ROWS_A_COLUMN * len(columns)):
                rows = rows & known[column]
                columns.append(column)
        waiting = [column for column in waiting if column not in columns]
        yield np.flatnonzero(rows), np.sort(columns)


def _despite_dirt(table: Floats, unexplained: float) -> Iterator[tuple[Ints, Floats]]:
    """Look again each time that the rows furthest from the fits are dropped."""
    for trim in range(_TRIMS + 1):
        spreads = table.std(axis=0)
        # The widest last, so that a total is fitted to its parts and not a small part to the rest.
        columns = np.flatnonzero(spreads > 1e-13 * np.abs(table).max(axis=0))
        columns = columns[spreads[columns].argsort(kind="stable")]
        if len(columns) < 2:
            return
        scores = (table - table.mean(axis=0))[:, columns] / spreads[columns]
        correlation = scores.T @ scores / len(scores) + _RIDGE * np.eye(len(columns))
        precision = np.linalg.inv(correlation)
        left = 1 / precision.diagonal()
        if left.min() <= unexplained:
            for members, coefficients in _circuits(correlation, unexplained):
                yield columns[members], coefficients / spreads[columns[members]]
        # A wild row can hide a fit altogether, so the first trim looks at every column.
        telling = left < (0.5 if trim else 2)
        if not telling.any():
            return
        misses = np.abs(scores @ (precision[:, telling] * np.sqrt(left[telling]))).max(axis=1)
        kept = len(table) - max(int(_TRIMMED * len(table)), 1)
        table = table[np.sort(misses.argsort(kind="stable")[:kept])]


def _circuits(correlation: Floats, unexplained: float) -> Iterator[tuple[Ints, Floats]]:
    """Regress each column on the independent ones before it, as a Cholesky factorisation does."""
    inverse, basis = np.zeros_like(correlation), list[int]()
    inflation = np.zeros(len(correlation))
    for column in range(len(correlation)):
        size = len(basis)
        factor = inverse[:size, :size]
        projection = factor @ correlation[basis, column]
        left = max(correlation[column, column] - projection @ projection, _RIDGE)
        slopes = projection @ factor
        if left <= unexplained:
            # A term is needed if the fit is clearly worse without it.
            needed = np.array(basis)[slopes**2 / inflation[:size] > max(left, 1e3 * _RIDGE)]
            if len(needed):
                own = np.linalg.solve(
                    correlation[np.ix_(needed, needed)], correlation[needed, column]
                )
                yield np.append(needed, column), np.append(-own, 1)
            if left <= unexplained / 100:
                continue
        inverse[size, : size + 1] = np.append(-slopes, 1) / np.sqrt(left)
        inflation += inverse[size] ** 2
        basis.append(column)
