import io
import warnings

import matplotlib
import numpy as np
import pytest
from matplotlib import font_manager, pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text

import limette
from limette.render.figure import whole_figure
from tests.views import made_up

SHAPES_TEXT = matplotlib.__version_info__ >= (3, 11)


def texts(figure):
    """What is drawn, once drawing has raised no warning."""
    with warnings.catch_warnings(action="error"):
        figure.savefig(io.BytesIO(), format="png", dpi=60)
    return [text.get_text() for text in figure.findobj(Text)]


def test_the_figure_names_the_unit_and_every_feature(exp):
    figure = exp.plot()
    assert isinstance(figure, Figure)
    expected = {"Weight, in probability of “good”\n+ for “good”, − against", *dict(exp.as_list())}
    assert expected <= set(texts(figure))


def test_bars_and_whiskers_are_the_weights_and_intervals():
    exp, (figure, (other, ax)) = made_up.table(), pyplot.subplots(2)
    assert exp.plot(ax=ax) is figure
    assert [bar.get_width() for bar in ax.patches] == [0.5, -0.2, 0.08]
    assert [tuple(line.get_xdata()) for line in ax.lines[:3]] == [
        (item.low, item.high) for item in exp.attributions
    ]
    assert figure.axes == [other, ax]
    assert not other.has_data()


def test_an_image_on_given_axes_carries_its_weights():
    figure = Figure()
    ax = figure.subfigures(1, 2)[1].subplots()
    assert made_up.image().plot(ax=ax) is figure
    places = {text.get_text(): text.get_position() for text in ax.texts}
    assert places["+0.500"] == pytest.approx((480, 360), abs=2)
    assert places["−0.200"] == pytest.approx((160, 120), abs=2)


def test_a_label_stands_on_the_part_of_its_segment_that_the_model_saw():
    ax = made_up.image(crop=(0, 0, 120, 100)).plot(ax=pyplot.gca()).axes[0]
    places = {text.get_text(): text.get_position() for text in ax.texts}
    assert places["+0.500"] == pytest.approx((360, 360), abs=2)


def test_several_axes_are_refused():
    with pytest.raises(limette.LimetteError, match="one Matplotlib Axes"):
        made_up.table().plot(ax=pyplot.subplots(2)[1])


@pytest.mark.parametrize("own_axes", [False, True])
def test_dollars_start_no_mathematics(own_axes):
    exp = made_up.table({"fee_$_per_$": 1}, [0.4], target="$_$", outputs={"$_$": 0.8})
    figure = exp.plot(ax=pyplot.gca() if own_axes else None)
    assert "fee_$_per_$ = 1" in texts(figure)


@pytest.mark.parametrize("own_axes", [False, True])
def test_missing_glyphs_give_one_warning_that_says_what_to_install(own_axes):
    exp = made_up.text("a \U000f0001 b \U000f0002", {"\U000f0001": 0.4, "\U000f0002": 0.1})
    with pytest.warns(UserWarning, match="fonts-noto") as caught:
        figure = exp.plot(ax=pyplot.gca() if own_axes else None)
    assert [warning.filename for warning in caught] == [__file__]
    assert "[U+F0001]" in texts(figure)


def test_an_installed_font_is_found_for_japanese():
    if not any("CJK" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("needs the Noto CJK fonts")
    assert "最高" in texts(made_up.text("料理は最高でした", {"最高": 0.8}).plot())


def test_long_names_and_text_stay_inside_the_figure():
    weights = {"W" * 300: 0.4, "slow": -0.2}
    figure = made_up.text("W" * 300 + " so slow" * 500, weights, warnings=("Hm. " * 90,)).plot()
    figure.canvas.draw()
    ink = (np.asarray(figure.canvas.buffer_rgba()) < 255).any(axis=2)
    assert ink.sum() == ink[4:-4, 4:-4].sum() > 0


def test_saving_touches_no_global_state(exp, tmp_path):
    before = dict(matplotlib.rcParams)
    exp.save(tmp_path / "why.svg")
    assert (dict(matplotlib.rcParams), pyplot.get_fignums()) == (before, [])


@pytest.mark.parametrize("view", ["whole", "own axes", "many"])
@pytest.mark.parametrize("word", ["מצוין", "ممتاز", "किंतु", "கொடு", "ที่นี่"])
def test_an_older_matplotlib_is_given_no_script_that_it_would_misspell(word, view, monkeypatch):
    if SHAPES_TEXT:
        monkeypatch.setattr(matplotlib, "__version_info__", (3, 10, 0))
    exp = made_up.text(f"café {word} хорошо", {word: 0.4, "café": 0.2, "хорошо": 0.1})
    shown = limette.Explanations([exp]) if view == "many" else exp
    with pytest.warns(UserWarning, match=r"matplotlib>=3\.11") as caught:
        figure = shown.plot(ax=pyplot.gca() if view == "own axes" else None)
    assert [warning.filename for warning in caught] == [__file__]
    drawn = texts(figure)
    assert {"café", "хорошо"} <= set(drawn)
    assert f"[U+{ord(word[0]):04X}]" in "".join(drawn)
    assert set(word).isdisjoint("".join(drawn))


@pytest.mark.skipif(not SHAPES_TEXT, reason="needs Matplotlib 3.11")
@pytest.mark.parametrize(
    ("words", "from_the_left"),
    [
        ("אני גר New York היום", ["היום", "New", "York", "גר"]),
        ("he said שלום עולם twice", ["said", "עולם", "שלום", "twice"]),
    ],
)
def test_a_shaded_phrase_that_runs_the_other_way_keeps_its_word_order(words, from_the_left):
    exp = made_up.text(words, dict.fromkeys(from_the_left, 0.1))
    passage = whole_figure(exp, pyplot=False).axes[1]
    places = {
        text.get_text().strip("\u200e\u200f"): text.get_position()[0] for text in passage.texts
    }
    assert sorted(set(from_the_left), key=places.__getitem__) == from_the_left
