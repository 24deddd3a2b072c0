import pytest

import limette
from tests.prompts.toys import SOURCE, case, reciter

pytestmark = pytest.mark.slow

SECOND = "Fact number 2 is dull."


def lit(view):
    return view.locator(".lm-text mark").evaluate_all(
        """marks => marks.filter(m => getComputedStyle(m).backgroundColor != "rgba(0, 0, 0, 0)")
            .map(m => m.textContent)"""
    )


@pytest.fixture(scope="module")
def many():
    return limette.PromptExplainer(reciter).explain_many([case(8, 5), case(9, 6)])


def test_choosing_a_sentence_lights_its_own_sources_by_mouse_or_keyboard(show, many):
    page = show(many[0].to_html())
    assert lit(page) == [SECOND, SOURCE]
    page.locator("label", has_text="It stands in Lyon.").click()
    assert lit(page) == [SOURCE]
    assert page.locator(".lm-weights:visible th").first.inner_text() == SOURCE
    page.keyboard.press("ArrowRight")
    assert lit(page) == [SECOND]
    page.keyboard.press("ArrowRight")
    assert (lit(page), page.locator(".lm-verdict:visible").count()) == ([], 1)
    page.locator("label", has_text="the whole answer").click()
    assert (lit(page), page.locator(".lm-weights:visible").count()) == ([SECOND, SOURCE], 1)


def test_the_answers_of_one_report_are_chosen_apart(show, many):
    page = show(many.to_html(), width=380)
    page.locator("details").evaluate_all("all => all.forEach(own => own.open = true)")
    first, second = page.locator(".limette").all()[:2]
    first.locator("label", has_text="Two bores me.").click()
    assert (lit(first), lit(second)) == ([SECOND], [SECOND, SOURCE])
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
