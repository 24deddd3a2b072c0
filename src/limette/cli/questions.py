"""`--what-if` and `--rule`: from their flags to the calls that answer them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, final

from limette import Explanation, ImageExplainer, LimetteError, Rule, WhatIfs
from limette.cli.flags import QuestionFlags, count_or_name, refuse_unused
from limette.cli.messages import quoted
from limette.cli.reading.names import Names
from limette.cli.request import Request
from limette.cli.subjects import Subject
from limette.engine.questions.options import checked_rule
from limette.engine.targets import Spelling

_OF_RULES = ("within", "precision", "max_conditions")
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_TO = ".."
# The library's errors begin with the option that is at fault.
_FLAGS = {"change": "--change", "fixed": "--keep", "ranges": "--ranges"}


@final
class Questions:
    """Checks what it can before any model is loaded."""

    def __init__(self, flags: QuestionFlags, request: Request) -> None:
        unset = {name: getattr(QuestionFlags, name) for name in ("rule", *_OF_RULES)}
        if not flags.what_if:
            refuse_unused(replace(flags, **unset), "--what-if")
        if not flags.rule:
            refuse_unused(QuestionFlags(**{n: getattr(flags, n) for n in _OF_RULES}), "--rule")
        if request.prompt_file is not None:
            refuse_unused(flags, "a model that gives scores")
        if request.table is None:
            refuse_unused(QuestionFlags(ranges=flags.ranges), "--table")
        if flags.rule:
            checked_rule(flags.precision, flags.max_conditions)
        self._flags, self._ranges = flags, list(map(_limit, flags.ranges))
        self._within = None if flags.within is None else _ends("--within", flags.within)

    def answers(
        self, subject: Subject, instance: Any, explanation: Explanation
    ) -> Iterator[WhatIfs | Rule]:
        """One at a time, so that a failure costs none that came before."""
        try:
            yield from self._answers(subject, instance, explanation)
        except LimetteError as error:
            option, _, rest = str(error).partition(" ")
            if option in _FLAGS:
                error.args = (f"{_FLAGS[option]} {rest}",)
            raise

    def _answers(
        self, subject: Subject, instance: Any, explanation: Explanation
    ) -> Iterator[WhatIfs | Rule]:
        flags = self._flags
        shared = {name: subject.options[name] for name in ("max_samples", "max_seconds", "seed")}
        if flags.what_if:
            name = _NameReader(subject)
            ranges = {name(column): limit for column, limit in self._ranges}
            if len(ranges) < len(self._ranges):
                raise LimetteError("--ranges names a column twice. Give each one limit.")
            yield subject.explainer.what_if(
                instance,
                target=_goal(flags.to, explanation),
                count=flags.count,
                change=list(map(name, flags.change)) or None,
                fixed=list(map(name, flags.keep)) or None,
                ranges=ranges or None,
                **shared,
            )
        if flags.rule:
            if self._within is None:
                _need_decision(explanation, "--within")
            yield subject.explainer.rule(
                instance,
                precision=flags.precision,
                target=self._within and {explanation.target: self._within},
                max_conditions=flags.max_conditions,
                **shared,
            )


@final
class _NameReader:
    """Columns are found as other flags find them. The explainer checks any other name."""

    def __init__(self, subject: Subject) -> None:
        self._columns = list(getattr(subject.instances, "columns", ()))
        self._names = Names(self._columns)
        self._are_segments = isinstance(subject.explainer, ImageExplainer)

    def __call__(self, name: str) -> Any:
        if self._are_segments:
            return count_or_name(name)
        position = self._names.find(name, "--what-if")
        return name if position is None else self._columns[position]


def _goal(spelling: str | None, explanation: Explanation) -> Any:
    if spelling is None:
        return _need_decision(explanation, "--to")
    is_range = _TO in spelling and spelling not in map(str, explanation.outputs)
    if is_range or explanation.unit == "value":
        return {explanation.target: _ends("--to", spelling)}
    return Spelling(spelling)


def _need_decision(explanation: Explanation, flag: str) -> None:
    if explanation.unit == "value":
        raise LimetteError(
            f"This model gives numbers, and no decision. Name a range: {flag} LOW..HIGH, where "
            "either end may be left out. If they are probabilities, pass --task classification."
        )


def _ends(flag: str, spelling: str) -> tuple[Any, ...]:
    ends = tuple(map(_value, spelling.split(_TO)))
    if len(ends) != 2 or any(isinstance(end, str) for end in ends):
        raise LimetteError(
            f"{flag} takes a range such as 10..20, 10.. or ..20, not {quoted(spelling)}."
        )
    return ends


def _limit(spelling: str) -> tuple[str, Any]:
    name, _, limit = spelling.partition("=")
    if not (name and limit):
        raise LimetteError(
            "--ranges takes COLUMN=up, COLUMN=down, COLUMN=LOW..HIGH or COLUMN=VALUE,VALUE, not "
            f"{quoted(spelling)}."
        )
    if limit in ("up", "down"):
        return name, limit
    if limit.count(_TO) == 1:
        return name, tuple(map(_value, limit.split(_TO)))
    # A dict's keys are a set that keeps its order.
    return name, dict.fromkeys(map(_value, filter(None, limit.split(",")))).keys()


def _value(text: str) -> Any:
    """None for an open end."""
    if not _NUMBER.fullmatch(text):
        return text or None
    return int(text) if text.lstrip("+-").isdecimal() else float(text)
