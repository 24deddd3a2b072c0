"""The keyboard, the pin, the folds and print, in real browsers."""

import re
from pathlib import Path

import pytest

import limette
from limette.render import html
from tests.slow.views.test_browser import notebook, style
from tests.views import made_up

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parents[2] / "fixtures"
WARNING = 'The surrogate fits poorly. Try link="logit".'
LINES = "".join(f"Line {number} says nothing.\n" for number in range(80))
# Whether the reader sees it: neither beyond the window, nor behind the edge of its box.
IS_SEEN = """own => {
    const box = own.getBoundingClientRect();
    return document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) == own;
}"""


def tall():
    return made_up.text(f"It was slow.\n{LINES}The view is great.", warnings=(WARNING,))


def cut():
    return made_up.text(f"It was slow. {'Nothing happened. ' * 200}A secret. {LINES * 2}So great.")


def pinned(view):
    return view.locator("mark.lm-pinned").all_inner_texts()


def focused(page):
    return page.evaluate("document.activeElement.textContent.slice(0, 19)")


def test_the_keyboard_reaches_lights_pins_and_unfolds(show_in_each):
    page = show_in_each(tall().to_html())
    word = page.locator(".lm-text mark", has_text="great")
    unlit = style(word, "outlineColor")
    assert not word.evaluate(IS_SEEN)
    page.keyboard.press("Tab")
    assert style(word, "outlineColor") != unlit
    page.keyboard.press("Enter")
    assert word.evaluate(IS_SEEN)
    assert page.locator("[aria-pressed=true]").all_inner_texts() == ["great"]

    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert pinned(page) == ["slow"]
    assert page.locator("mark.lm-pinned").evaluate(IS_SEEN)
    page.keyboard.press("Escape")
    assert (pinned(page), page.locator("[aria-pressed=true]").count()) == ([], 0)

    order = []
    for _ in range(4):
        page.keyboard.press("Tab")
        order.append(focused(page))
    assert order == ["view", "Show the whole text", "It was slow.\nLine 0", "For the analyst: wh"]
    assert "logit" not in page.inner_text("main")
    page.keyboard.press("Enter")
    assert WARNING in page.inner_text("main")


def test_a_click_pins_brings_the_word_into_view_and_lets_go(show):
    page = show(tall().to_html(), width=380)
    bar = page.locator(".lm-weights tr").first
    word = page.locator(".lm-text mark", has_text="great")
    unlit = style(word, "outlineColor")
    bar.click()
    page.mouse.move(0, 0)
    assert word.evaluate(IS_SEEN)
    assert style(word, "outlineColor") != unlit
    word.click()
    page.mouse.move(0, 0)
    assert (pinned(page), style(word, "outlineColor")) == ([], unlit)


def test_a_notebook_s_views_are_pinned_apart_however_often_the_script_runs(show):
    views = (
        made_up.text(extra=[made_up.pair()])._repr_html_() + made_up.hostile_text()._repr_html_()
    )
    page = show(notebook(views))
    later = str(html.fragment(made_up.image()))
    page.evaluate("view => document.body.insertAdjacentHTML('beforeend', view)", later)
    first, hostile, picture = page.locator(".limette").all()
    first.locator(".lm-weights tr", has_text="pair").click()
    hostile.locator(".lm-headline .lm-0").click()
    picture.locator(".lm-weights tr").first.click()
    assert pinned(first) == ["great", "slow", "great"]
    assert first.locator("[aria-pressed=true]").all_inner_texts() == ["great & slow"]
    assert pinned(hostile) == [made_up.HOSTILE]
    assert picture.locator("path.lm-pinned").count() == 1


def test_without_scripts_a_long_text_unfolds_whole_and_the_focus_lights(show):
    exp = cut()
    page = show(exp.to_html(), java_script_enabled=False)
    assert "A secret" not in page.inner_text(".lm-text")
    word = page.locator(".lm-text mark", has_text="great")
    unlit = style(word, "outlineColor")
    page.keyboard.press("Tab")
    assert style(word, "outlineColor") != unlit
    page.locator("summary", has_text="whole text").press("Enter")
    assert page.inner_text(".lm-text") == exp.instance.text
    assert "Excerpts" not in page.inner_text("main")


def test_print_takes_the_sheet_s_width_and_opens_what_is_folded(show):
    exp = cut()
    page = show(exp.to_html(), width=1300, java_script_enabled=False)
    page.emulate_media(media="print")
    assert page.locator(".lm-text").bounding_box()["width"] == 1300
    assert page.inner_text(".lm-text") == exp.instance.text
    assert page.locator(".lm-analyst").bounding_box()["height"] > 40


def test_the_script_opens_the_folds_for_print_and_closes_them_again(show):
    page = show(made_up.table({f"c{i}": i for i in range(30)}).to_html())
    page.locator(".lm-analyst summary").click()
    counts = []
    for event in ("beforeprint", "afterprint"):
        page.evaluate("name => dispatchEvent(new Event(name))", event)
        counts.append(page.locator("details[open]").count())
    assert counts == [2, 1]


def test_the_language_reaches_the_choice_of_glyphs(show):
    page = show(made_up.text("この店は最高です", {"最高": 0.4}).to_html())
    for selector in (".lm-text", ".lm-text mark", ".lm-weights bdi", ".lm-headline .lm-0 bdi"):
        assert style(page.locator(selector), "webkitLocale") == '"ja"'


def every_kind():
    kinds = ("asked", "composite", "series", "volume", "prompt", "withheld")
    saved = [limette.load(FIXTURES / f"version-1-{kind}.json") for kind in kinds]
    return [tall(), made_up.image(), made_up.hostile_table(), *saved]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_no_fault_in_any_kind(show, violations, theme):
    page = show(html.several_to_html("Every kind", every_kind()), color_scheme=theme)
    page.evaluate(
        """() => {
            document.querySelectorAll(".lm-analyst").forEach(fold => fold.open = true);
            document.querySelectorAll(".lm-weights tr:nth-child(-n+2)").forEach(bar => bar.click());
            document.querySelectorAll(".lm-0").forEach(part => part.classList.add("lm-pinned"));
        }"""
    )
    assert violations(page) == []


@pytest.mark.parametrize("kind", ["prompt", "rule"])
def test_axe_finds_no_fault_in_a_page_of_its_own(show, violations, kind):
    document = limette.load(FIXTURES / f"version-1-{kind}.json").to_html()
    assert re.search("<main>.*<h1", document, flags=re.DOTALL)
    assert violations(show(document)) == []
