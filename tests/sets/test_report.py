import html
import re
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import limette
from limette.explanation.instances import TextInstance
from limette.render.model import overview
from limette.render.model.lines import Lines
from limette.render.model.listing import Listing
from tests.sets import toys
from tests.sets.pages import listed, picked, words
from tests.views import made_up

ROWS = [{"a": 5.0, "b": -1.0}, {"a": 4.0, "c": 1.0}, {"d": -4.0}, {"b": 0.0, "e": 1.0}]


def test_the_picks_report_describes_the_whole():
    page = toys.of_weights(ROWS).pick(2).to_html()
    text = words(page)
    assert text.startswith("Across 4 texts, the model leans most on “a”, “d” and “b”.")
    # Importances are 3, 2, 1, 1 and 1: the first pick covers 3 + 1 of 8, and the second 2 more.
    assert "Text 0 50% adds “a”, “b” Text 2 75% adds “d”" in text
    assert "a 3.00 50% +4.50" in text
    assert (picked(page), list(listed(page))) == (["0", "2"], ["0", "1", "2", "3"])


def test_spreads_are_percentiles_of_the_weights():
    many = toys.of_weights([{"a": float(weight)} for weight in range(-20, 81)])
    panel, _, _ = overview.panels(many, lines=5, targets=5, lines_per_target=5)
    assert panel.lines[0].spread == pytest.approx((-15, 5, 30, 55, 75))


def test_signed_summaries_are_split_by_target():
    good = made_up.text("a", {"a": 0.5})
    many = limette.Explanations([good, good, made_up.text("a", {"a": -0.3}, target="bad")])
    overall, each, _ = overview.panels(many, lines=5, targets=5, lines_per_target=5)
    assert overall.example is None
    assert [(p.example.target, p.lines[0].spread.median) for p in each] == [
        ("good", 0.5),
        ("bad", -0.3),
    ]
    assert re.search(r"For good .* \+0\.500 .* For bad .* −0\.300", words(many.to_html()))


def test_fidelity_is_summed_up_with_its_gaps():
    many = limette.Explanations([made_up.text(fidelity=f) for f in (None, -2.0, 0.49, 0.5, 1.0, 1)])
    bands = overview.fidelity_bands(many)
    assert {band: count for band, count in enumerate(bands) if count} == {0: 1, 9: 1, 10: 1, 19: 2}
    text = words(many.to_html())
    for part in ("Median fidelity 0.50", "for 2 texts (33%)", "left out for 1 text"):
        assert part in text


def test_warnings_of_one_kind_are_counted_together():
    warnings = ["The fit is 3% good.", "The fit is 9% good.", "Mind the gap."]
    many = limette.Explanations([made_up.text(warnings=(warning,)) for warning in warnings])
    assert overview.common_warnings(many) == [(warnings[0], 2), (warnings[2], 1)]


def test_a_large_report_is_small_and_says_what_it_left_out():
    rng = np.random.default_rng(0)
    fidelities = (rng.permutation(10_500) / 10_500).tolist()
    # Random letters, which do not compress.
    tails = ("".join(map(chr, rng.integers(0x4E00, 0x9FFF, 300))) for _ in fidelities)
    base = made_up.text()
    many = limette.Explanations(
        replace(base, instance=TextInstance(base.instance.text + tail), fidelity=fidelity)
        for tail, fidelity in zip(tails, fidelities, strict=True)
    )
    page = many.pick(1000).to_html()
    rows, text = listed(page), words(page)
    assert len(page.encode()) < 5_000_000
    assert list(rows) == list(map(str, range(10_000)))
    assert f"Only the first {len(picked(page))} of 1,000 picks" in text
    assert "The first 10,000 of 10,500 texts The other 500 are left out" in text
    whole = {int(own) for own, row in rows.items() if "view" in row}
    assert whole == set(np.argsort(fidelities[:10_000])[: len(whole)])
    assert f"The {len(whole)} of lowest fidelity open in full" in text
    assert all(row["text"].startswith("great food") for row in rows.values())


def test_rows_go_last_when_room_is_short():
    ids = [np.random.default_rng(seed).bytes(90).hex() for seed in range(400)]
    lines = Lines(limette.Explanations([made_up.text()] * 400, ids=ids))
    roomy, tight = (Listing.of(lines, 400, 400, size) for size in (90_000, 30_000))
    assert (roomy.rows, len(roomy.data) <= 90_000) == (400, True)
    assert 0 < roomy.views < 400
    assert (100 < tight.rows < 400, len(tight.data) <= 30_000) == (True, True)


@pytest.mark.parametrize("count", [1, 2, 300])
def test_a_small_report_has_every_whole_view(count):
    rows = listed(limette.Explanations([made_up.text()] * count).to_html())
    assert list(rows) == list(map(str, range(count)))
    assert all("How it adds up" in row["view"] for row in rows.values())


def test_a_notebook_gets_a_smaller_report():
    page = limette.Explanations([made_up.text()] * 1200)._repr_html_()
    assert (len(page.encode()) < 1_000_000, len(listed(page))) == (True, 1000)


@pytest.mark.parametrize(
    ("changes", "predicted"),
    [
        ({}, "good"),
        ({"prediction": 0.2, "outputs": {"bad": 0.8, "good": 0.2}}, "bad"),
        ({"predicted_labels": ("bad",)}, "bad"),
        ({"prediction": 0.5, "outputs": {"bad": 0.5, "good": 0.5}}, "a tie"),
        ({"outputs": {"bad": 0.7, "good": 0.83, "odd": 0.1}}, "bad, good"),
        ({"prediction": 0.2, "outputs": {"bad": 0.1, "good": 0.2}}, "no label"),
        ({"unit": "value"}, ""),
    ],
)
def test_the_list_shows_what_was_predicted_and_not_what_was_explained(changes, predicted):
    page = limette.Explanations([made_up.text(**changes)]).to_html()
    assert listed(page)["0"]["predicted"] == predicted


def test_images_are_listed_without_importance():
    page = limette.Explanations([made_up.image()] * 2).to_html()
    assert "not comparable" in page
    assert picked(page) == list(listed(page)) == ["0", "1"]


def test_a_constant_model_is_reported_as_such(tmp_path):
    many = limette.TextExplainer(lambda batch: [1.0] * len(batch)).explain_many(["a b", "c"])
    assert words(many.to_html()).startswith("Across 2 texts, no word moves the model.")
    many.save(tmp_path / "flat.png")


@pytest.mark.parametrize("hostile", [made_up.hostile_text, made_up.hostile_table])
def test_users_text_stays_text(hostile, tmp_path):
    many = limette.Explanations([hostile(), replace(hostile(), target="bad")] * 2)
    many = limette.Explanations(many, ids=[f"{made_up.HOSTILE}{n}<!--" for n in range(4)])
    for page in (many.to_html(), many._repr_html_()):
        assert made_up.HOSTILE in html.unescape(page)
        assert list(listed(page)) == list(many.ids)
        assert (page.count("<script"), page.count("</script")) == (3, 3)
        assert not re.search(r"<mark>|<!--|\sid=", page)
    many.save(tmp_path / "plot.svg")
    for figure in (many.plot(), many.plot(column=made_up.HOSTILE), many.plot(kind="importance")):
        assert not any(text.get_parse_math() for text in figure.findobj(Text) if text.get_text())


def test_the_plot_draws_importance_on_given_axes():
    ax = Figure().subplots()
    assert toys.of_weights(ROWS).pick(1).plot(ax=ax) is ax.figure
    assert [bar.get_width() for bar in ax.patches] == [3, 2, 1, 1, 1]
    assert [label.get_text() for label in ax.get_yticklabels()] == list("adbce")


def test_a_word_in_han_characters_takes_the_language_of_the_other_words():
    many = toys.of_weights([{"最高": 0.5}, {"おいしい": 0.1}])
    page = many.to_html()
    assert '<span lang="ja">最高</span>' in page.split("</h1>")[0]
    assert listed(page)["0"]["language"] == "ja"
