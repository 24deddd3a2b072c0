"""The views of one series, and the report on many."""

import html
import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import limette
from limette import SeriesExplainer
from limette.render.model import overview
from tests.engine.test_new_kinds import figure_text
from tests.views.made_up import HOSTILE


def peak(batch):
    return [np.nanmax(np.asarray(own, float)) for own in batch]


@pytest.fixture(scope="module")
def spiked():
    hours = pd.date_range("2024-03-01", periods=48, freq="h")
    frame = pd.DataFrame({"calm": 0.0, HOSTILE[:30]: 0.0, "lost": np.nan}, hours)
    frame.iloc[30, 1], frame.iloc[5, 0] = 8, np.nan
    return SeriesExplainer(peak, windows=2, by="both", fill=0).explain(frame)


def test_every_view_names_the_times_and_keeps_a_channels_name_as_text(spiked):
    for view in (
        html.unescape(spiked.to_html()),
        " ".join(str(spiked).split()),
        figure_text(spiked),
    ):
        assert "2024-03-02 00:00 to 23:00" in view
        assert HOSTILE[:30] in view
        assert "no values" in view
    assert "</script><mark>" not in spiked.to_html()


def test_only_the_window_that_matters_is_shaded_and_a_gap_breaks_the_line(spiked):
    calm, loud, lost = spiked.to_html().split('class="lm-plot"')[1:]
    assert 'style="left:50%;width:50%' in loud
    assert "<i " not in calm
    assert (calm.count("h0"), loud.count("h0"), lost.count("h0")) == (2, 1, 0)
    assert " " * 24 + "+" * 24 in str(spiked)
    ax = Figure().subplots()
    spiked.plot(ax=ax)
    assert [(patch.get_x(), patch.get_width()) for patch in ax.patches] == [(0.5, 0.5)]


def test_a_long_series_is_kept_small_and_keeps_its_spike(tmp_path):
    series = np.zeros(100_000)
    series[54_321] = 7
    exp = SeriesExplainer(lambda batch: batch.max(axis=1), windows=4).explain(series)
    assert exp.attributions[0].spans == ((50_000, 75_000),)
    assert exp.instance.lines.max() == 7
    assert len(exp.to_html()) < 30_000 > len(json.dumps(exp.to_dict()))


@pytest.mark.parametrize(
    "damage", [{"edges": [0]}, {"edges": [0, 48, 24]}, {"lines": [[1.0], [], []]}, {"ticks": []}]
)
def test_a_damaged_file_is_refused(spiked, damage, tmp_path):
    form = spiked.to_dict()
    (tmp_path / "why.json").write_text(json.dumps(form | {"instance": form["instance"] | damage}))
    with pytest.raises(limette.LimetteError, match="damaged"):
        limette.load(tmp_path / "why.json")


def test_series_of_unequal_lengths_are_reported_by_channel_and_by_position():
    def model(batch):
        return batch[:, 0, 0] + 3 * batch[:, 1, -1]

    explainer = SeriesExplainer(model, windows=4, by="both", fill=0, channel_names=["a", "b"])
    many = explainer.explain_many([np.ones((2, steps)) for steps in (12, 24, 36)])
    assert list(many.importance())[:2] == ["b (window at 75–100%)", "a (window at 0–25%)"]
    channels, positions = overview.breakdowns(many)
    assert dict(channels.shares) == pytest.approx({"b": 0.75, "a": 0.25})
    assert [share for _, share in positions.shares] == pytest.approx(
        np.repeat([1, 0, 0, 3], 3) / 12
    )
    for view in (many.to_html(), figure_text(many)):
        assert "By channel" in view
        assert "By position" in view
