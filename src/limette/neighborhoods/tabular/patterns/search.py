"""The search: every kind of pattern in turn, and then the groups that they make."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np

from limette.errors import LimetteError
from limette.explanation.groups import ColumnKey, Evidence, SuggestedGroup, SuggestedGroups
from limette.neighborhoods.tabular.dense import DenseTable
from limette.neighborhoods.tabular.options import Header, TableOptions, held_with
from limette.neighborhoods.tabular.patterns.absence import shared_states
from limette.neighborhoods.tabular.patterns.bands import bands
from limette.neighborhoods.tabular.patterns.dependence import dependences
from limette.neighborhoods.tabular.patterns.exclusion import exclusions
from limette.neighborhoods.tabular.patterns.joining import Cluster, join
from limette.neighborhoods.tabular.patterns.naming import group_name
from limette.neighborhoods.tabular.patterns.one_hot import one_hot_blocks
from limette.neighborhoods.tabular.patterns.order import orders
from limette.neighborhoods.tabular.patterns.pattern import LEAST_SHARE, Pattern, least_surprise
from limette.neighborhoods.tabular.patterns.products import products
from limette.neighborhoods.tabular.patterns.sample import with_sample
from limette.neighborhoods.tabular.patterns.states import Crosstab
from limette.neighborhoods.tabular.patterns.sums import sums
from limette.neighborhoods.tabular.patterns.variable import Variable, read_variable
from limette.neighborhoods.tabular.storage.frames import Frame
from limette.neighborhoods.tabular.tally import Tally, tally
from limette.threads import one_blas_thread

MAX_COLUMNS = 2000
_MOST_LEFT_OUT = 8


def groups_in_frame(
    frame: Frame, options: TableOptions
) -> tuple[SuggestedGroups, dict[int, Tally]]:
    """Before there is a table, which can then be made from the same tallies."""
    tallies = {}
    for j in _searched(options):
        own = tally(frame.columns[j], False)
        tallies[j] = replace(own, codes=own.codes.astype(np.min_scalar_type(len(own.levels))))
    columns = (read_variable(j, own, None, options) for j, own in tallies.items())
    return _suggest(columns, options, len(frame.columns[0])), tallies


def groups_in_table(table: DenseTable, options: TableOptions) -> SuggestedGroups:
    """The same, from what a table has kept, and whatever groups it has itself."""
    rows = {j: own for own, members in zip(table.rows, table.members, strict=True) for j in members}
    tallies = ((j, tally(table.column(j)[1], False)) for j in _searched(options))
    columns = (read_variable(j, own, rows[j], options) for j, own in tallies)
    return _suggest(columns, options, len(table.rows[0]))


def _searched(options: TableOptions) -> list[int]:
    if (width := options.header.width) > MAX_COLUMNS:
        raise LimetteError(
            f"The data has {width:,} columns, and groups are looked for among {MAX_COLUMNS:,} at "
            "most. Call suggest_groups() on some of the columns at a time, or name the groups."
        )
    return [position for position in range(width) if position not in options.text]


def _suggest(columns: Iterable[Variable], options: TableOptions, rows: int) -> SuggestedGroups:
    # Numbers may be huge or zero, and what is not finite then simply fits no pattern.
    with one_blas_thread(), np.errstate(all="ignore"):
        variables = [variable for variable in columns if variable.size > 1]
        blocks: dict[Variable, Pattern] = {}
        patterns: list[Pattern] = []
        if len(variables) > 1:
            variables = with_sample(variables)
            blocks = {category: pattern for pattern, category in one_hot_blocks(variables)}
            flags = {flag for pattern in blocks.values() for flag in pattern.variables}
            variables = [*blocks, *(variable for variable in variables if variable not in flags)]
            variables.sort(key=lambda variable: variable.columns)
            patterns = [own for own in _patterns(variables) if own.share >= LEAST_SHARE]
        reasons = _conflicts([*blocks.values(), *patterns], options)
        clusters, refused = join(variables, [own for own in patterns if own not in reasons])
        reasons |= dict.fromkeys(refused, "its group would be too large to tell its columns apart")
        for cluster in clusters:
            own = (blocks[variable] for variable in cluster.variables if variable in blocks)
            cluster.patterns += [pattern for pattern in own if pattern not in reasons]
        return _result([own for own in clusters if own.patterns], reasons, options.header, rows)


def _patterns(variables: Sequence[Variable]) -> Iterator[Pattern]:
    surprise = least_surprise(len(variables))
    for finder in (dependences, sums, products, bands, orders):
        yield from finder(variables, surprise)
    crosstab = Crosstab(variables)
    yield from shared_states(crosstab, surprise)
    yield from exclusions(crosstab, surprise)


def _conflicts(patterns: Sequence[Pattern], options: TableOptions) -> dict[Pattern, str]:
    """The patterns that the user's other options rule out, and why."""
    fixed = held_with(options.fixed, [(own.kind, _columns(own)) for own in patterns])
    cut, name, reasons = set(options.cut), options.header.name, {}
    for pattern in patterns:
        if own := pattern.columns & cut:
            reasons[pattern] = f"bins gives edges for {name(min(own))}, and a group has no bins"
        elif (own := pattern.columns & fixed) and own != pattern.columns:
            reasons[pattern] = f"{name(min(own))} is fixed, and a group is fixed only as a whole"
    return reasons


def _result(
    clusters: Sequence[Cluster], reasons: dict[Pattern, str], header: Header, rows: int
) -> SuggestedGroups:
    keys = _keys(header)

    def evidence(pattern: Pattern) -> Evidence:
        columns = tuple(keys[column] for column in _columns(pattern))
        share = round(pattern.share, 4)
        return Evidence(pattern.kind, columns, pattern.sentence(), share, reasons.get(pattern))

    groups, taken = [], set(map(header.name, range(header.width)))
    members = [{j for variable in own.variables for j in variable.columns} for own in clusters]
    for cluster, columns in zip(clusters, members, strict=True):
        name = group_name(cluster.patterns, [variable.name for variable in cluster.variables])
        name = _free_name(name, taken, set(map(header.name, columns)))
        taken.add(name)
        shown = tuple(map(evidence, cluster.patterns))
        own_keys = tuple(keys[column] for column in sorted(columns))
        groups.append(SuggestedGroup(name, own_keys, shown, _share(cluster.patterns)))
    left_out: list[Pattern] = []
    for pattern in sorted(reasons, key=lambda own: (-len(own.variables), -own.share)):
        is_told = any(pattern.columns <= own for own in (*members, *(p.columns for p in left_out)))
        if not is_told and len(left_out) < _MOST_LEFT_OUT:
            left_out.append(pattern)
    share = _share(pattern for cluster in clusters for pattern in cluster.patterns)
    return SuggestedGroups(tuple(groups), tuple(map(evidence, left_out)), share, rows, header.width)


def _columns(pattern: Pattern) -> list[int]:
    return [column for variable in pattern.variables for column in variable.columns]


def _share(patterns: Iterable[Pattern]) -> float:
    broken = np.zeros(1, np.bool_)
    for pattern in patterns:
        broken = broken | pattern.broken_draws()
    return round(float(broken.mean()), 4)


def _free_name(name: str, taken: set[str], own_columns: set[str]) -> str:
    """A group may be called after a column of its own, but after nothing else."""
    free, number = name, 1
    while free in taken and free not in own_columns:
        number += 1
        free = f"{name} ({number})"
    return free


def _keys(header: Header) -> list[ColumnKey]:
    """How `groups=` can name each column, also after a trip through JSON."""
    if header.labels is None:
        return list(range(header.width))
    uses = Counter(header.labels)
    has_positions = not any(isinstance(label, Integral) for label in header.labels)

    def key(position: int, label: object) -> ColumnKey:
        if uses[label] > 1 and has_positions:
            return position
        if uses[label] == 1 and isinstance(label, Integral) and not isinstance(label, bool):
            return int(label)
        return str(label) if isinstance(label, str) else header.name(position)

    return [key(position, label) for position, label in enumerate(header.labels)]
