"""What is printed adds up, digit for digit."""

import re
from fractions import Fraction
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from limette.render import chart
from tests.views import made_up


def value(figure):
    return Fraction(figure.replace(",", "").replace("−", "-"))


def summed(weights, intercept, rest, unit="value", **changes):
    whole = intercept + rest + sum(weights)
    row = {f"c{i}": i for i in range(len(weights) + 2)}
    fields = {"intercept": intercept, "rest": rest, "local_prediction": whole, "unit": unit}
    return made_up.table(row, weights, **fields | changes)


def assert_adds_up(bars, lines):
    """`bars` are figures, and `lines` are labels with figures, down to the total."""
    *terms, (_, whole) = lines
    assert sum(value(figure) for _, figure in terms) == value(whole)
    for sign, words in (("+", ("for “", "raising")), ("-−", ("against", "lowering"))):
        subtotal = [figure for label, figure in terms if any(own in label for own in words)]
        assert sum(value(bar) for bar in bars if bar[0] in sign) == sum(map(value, subtotal))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.floats(-1, 1), max_size=45),
    st.floats(-3, 3),
    st.floats(-3, 3),
    st.sampled_from([1e-9, 1e-3, 1.0, 1e5, 1e14]),
    st.sampled_from(["probability", "log-odds", "value", "score"]),
)
def test_bars_make_the_subtotals_and_those_the_total(weights, intercept, rest, scale, unit):
    exp = summed([weight * scale for weight in weights], intercept, rest * scale, unit)
    drawn = chart.bars(exp)
    steps = chart.steps(exp, drawn)[: -2 if unit == "log-odds" else -1]
    assert_adds_up([bar.weight for bar in drawn], [(step.label, step.figure) for step in steps])


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.floats(-0.9, 0.9), max_size=12), st.floats(0, 1))
def test_no_figure_is_bent_to_fit(weights, intercept):
    exp = summed([0.95, *weights], intercept, 0.0123, "probability")
    drawn = chart.bars(exp)
    figures = {step.label: step.figure for step in chart.steps(exp, drawn)}
    assert all(value(bar.weight) == value(f"{bar.item.weight:.3f}") for bar in drawn)
    assert figures["Baseline"] == f"{intercept:z.3f}"
    assert figures["2 other features"] == "+0.012"
    assert figures["Surrogate's prediction"] == f"{exp.local_prediction:z.3f}"
    assert abs(value(figures.get("Rounding", "0"))) <= 0.0005 * (len(drawn) + 3)


def on_page(exp):
    rows = re.findall(r"<tr class=[^>]*><th>(.*?)</th><td.*?</td><td>(.*?)</td>", exp.to_html())
    return [(unescape(re.sub("<.*?>", "", label)), figure) for label, figure in rows]


def in_terminal(exp):
    return re.findall(r"^  (\S.*?)  +([-+]?\d\S*)", str(exp), flags=re.MULTILINE)


def in_figure(exp):
    return [
        (label.get_text(), figure.get_text())
        for ax in exp.plot().axes
        if ax.axison
        for label, figure in zip(ax.get_yticklabels(), ax.texts, strict=True)
    ]


@pytest.mark.parametrize("read", [on_page, in_terminal, in_figure])
def test_every_view_prints_a_sum_that_holds(read):
    rows = read(summed([0.1114, 0.1114, -0.0506], 0.4004, 0.0204, "probability"))
    bars = [figure for label, figure in rows if " = " in label]
    lines = [(label, figure) for label, figure in rows if not re.match(r"c\d|Model", label)]
    assert len(bars) == 3
    assert lines[-2:] == [("Rounding", "+0.002"), ("Surrogate's prediction", "0.593")]
    assert_adds_up(bars, lines)


def test_shapley_values_end_on_the_model_s_own_figure():
    exp = summed([0.1, 0.2], 0.5125, 1e-15, "probability", prediction=0.8125)
    *_, surrogate, model = chart.steps(exp, chart.bars(exp))
    assert surrogate.figure == model.figure


def test_every_view_says_that_the_baseline_is_not_the_mean():
    exp = made_up.table()
    figure = " ".join(text.get_text() for ax in exp.plot().axes for text in ax.texts)
    for view in (str(exp), unescape(exp.to_html()), figure):
        assert "In general, it is not the model's mean prediction." in " ".join(view.split())
