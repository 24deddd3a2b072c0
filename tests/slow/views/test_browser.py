import re

import pytest

from tests.views import made_up

pytestmark = pytest.mark.slow

BARS = ".lm-weights tr"
# For each kind: the part of the instance that the first bar stands for, and what lights it.
PARTS = {
    "text": (".lm-text mark.lm-0", "outlineColor"),
    "table": (".lm-row tr.lm-0", "backgroundColor"),
    "image": ("path.lm-0", "fill"),
}
HOST_STYLES = """<style>
.output.rendered tbody tr:nth-child(odd), .output.rendered td, .output p, .output li, .output h3
{ background: red; text-align: center; padding: 2em; margin: 3em; font-size: 30px; }
</style>"""


def style(locator, name):
    return locator.first.evaluate(f"element => getComputedStyle(element).{name}")


def notebook(*outputs, body=""):
    return f'<!DOCTYPE html><meta charset="utf-8"><body {body}>{"".join(outputs)}'


def luminance(colour):
    red, green, blue = ((int(value) / 255) ** 2.2 for value in re.findall(r"\d+", colour)[:3])
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("kind", PARTS)
def test_everything_is_visible_with_scripts_off(show, kind):
    exp = made_up.KINDS[kind](warnings=("Mind the gap.",))
    page = show(exp.to_html(), java_script_enabled=False)
    words = page.inner_text("body")
    assert words.startswith("The model predicts “good” with probability 0.830")
    for part in ("0.170", "+0.500", "±0.010", "Baseline", "Surrogate", "0.93", "1,024", "the gap"):
        assert part in words
    assert page.locator(PARTS[kind][0]).first.is_visible()


def test_bars_leave_one_zero_line_in_proportion(show):
    page = show(made_up.table().to_html())
    up, down, _ = (bar.bounding_box() for bar in page.locator(f"{BARS} div").all())
    assert down["x"] + down["width"] == pytest.approx(up["x"], abs=1)
    assert up["width"] / down["width"] == pytest.approx(2.5, rel=0.02)
    whisker = page.locator(f"{BARS} i").first.bounding_box()
    assert whisker["x"] + whisker["width"] / 2 == pytest.approx(up["x"] + up["width"], abs=1)


@pytest.mark.parametrize("kind", PARTS)
def test_pointing_at_a_bar_lights_its_part_and_the_reverse(show, kind):
    page = show(made_up.KINDS[kind]().to_html(), java_script_enabled=False)
    selector, light = PARTS[kind]
    bar, other, part = page.locator(BARS).first, page.locator(BARS).nth(1), page.locator(selector)
    dark_bar, dark_part = style(bar, "backgroundColor"), style(part, light)
    bar.hover()
    assert style(part, light) != dark_part
    other.hover()
    assert (style(bar, "backgroundColor"), style(part, light)) == (dark_bar, dark_part)
    box = part.first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + box["height"] / 2)
    assert style(bar, "backgroundColor") != dark_bar


def test_a_pair_lights_both_its_members(show):
    page = show(made_up.text(extra=[made_up.pair()]).to_html())
    page.locator(BARS, has_text="pair").hover()
    marks = page.locator(".lm-text mark").all()
    lit = [mark.inner_text() for mark in marks if style(mark, "outlineColor").startswith("rgb(")]
    assert lit == ["great", "slow", "great"]


def test_two_explanations_in_a_notebook_are_independent(show):
    page = show(notebook(made_up.text()._repr_html_() * 2))
    first, second = (view.locator(".lm-text mark") for view in page.locator(".limette").all())
    unlit = style(second, "outlineColor")
    page.locator(BARS).first.hover()
    assert style(first, "outlineColor") != style(second, "outlineColor") == unlit


def test_styles_leak_neither_out_nor_in(show):
    host = "<div id=host><h3>a</h3><table><tr><td>b</table><p class=lm-note><mark>c</mark></div>"
    view = f'<div class="output rendered">{made_up.table()._repr_html_()}</div>'
    bare, beside = show(notebook(host)), show(notebook(host, view))
    assert bare.locator("#host").screenshot() == beside.locator("#host").screenshot()
    styled = show(notebook(host, view, HOST_STYLES))
    assert styled.locator(".limette").screenshot() == beside.locator(".limette").screenshot()


def test_bars_and_shading_outlive_a_reader_that_drops_the_stylesheet(show):
    page = show(notebook(made_up.text()._repr_html_().split("</style>")[1]))
    assert page.locator(f"{BARS} div").first.bounding_box()["width"] > 50
    assert style(page.locator(".lm-text mark"), "backgroundColor").startswith("rgba(43, 123, 220")


@pytest.mark.parametrize("make", [made_up.hostile_text, made_up.hostile_table])
def test_hostile_names_stay_text(show, make):
    page = show(make().to_html())
    assert made_up.HOSTILE in page.locator(BARS).first.inner_text()
    assert page.locator("main script, mark:not([class])").count() == 0


@pytest.mark.parametrize(
    ("system", "body", "media", "dark"),
    [
        ("light", "", "screen", False),
        ("dark", "", "screen", True),
        ("dark", "", "print", False),
        ("dark", 'data-jp-theme-light="true"', "screen", False),
        ("light", 'data-jp-theme-light="false"', "screen", True),
    ],
)
def test_the_theme_follows_the_reader_and_stays_legible(show, system, body, media, dark):
    page = show(notebook(made_up.text()._repr_html_(), body=body), color_scheme=system)
    page.emulate_media(media=media)
    ground = luminance(style(page.locator(".limette"), "backgroundColor"))
    assert (ground < 0.5) == dark
    for selector in (".lm-headline", ".lm-headline .lm-up", ".lm-headline .lm-down", ".lm-note"):
        dim, bright = sorted([ground, luminance(style(page.locator(selector), "color"))])
        assert (bright + 0.05) / (dim + 0.05) > 4.5


@pytest.mark.parametrize("kind", ["long", *PARTS])
def test_a_phone_needs_no_sideways_scrolling(show, kind):
    long = made_up.table({"W" * 200: "M" * 200, "b": 1}, (123456.0, -654321.0), unit="value")
    page = show((long if kind == "long" else made_up.KINDS[kind]()).to_html(), width=380)
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    assert page.locator(f"{BARS} td").first.bounding_box()["width"] > 50


def test_right_to_left_text_starts_at_the_right(show):
    page = show(made_up.text("رائع لكن بطيء", {"رائع": 0.4, "بطيء": -0.2}).to_html())
    first, last = (mark.bounding_box() for mark in page.locator(".lm-text mark").all())
    box = page.locator(".lm-text").bounding_box()
    assert first["x"] > last["x"] > box["x"] + box["width"] / 2


def test_sign_is_more_than_colour(show):
    page = show(made_up.text().to_html())
    signs = (page.locator(f".lm-text .lm-{sign}") for sign in ("up", "down"))
    assert [style(mark, "borderBottomStyle") for mark in signs] == ["solid", "dotted"]
