import pytest

import limette
from tests.slow.views.conftest import browser, show  # noqa: F401
from tests.views import made_up

pytestmark = pytest.mark.slow

FIDELITIES = (0.7, 0.2, 0.9, None, -0.4, 0.95, 0.5)


@pytest.fixture
def open_page(show):  # noqa: F811
    return show


def many(kind="table"):
    return limette.Explanations([made_up.KINDS[kind](fidelity=value) for value in FIDELITIES])


def top_to_bottom(form):
    numbers = form.locator("summary.lr-line > b").all()
    return [int(b.inner_text()) for b in sorted(numbers, key=lambda b: b.bounding_box()["y"])]


def test_each_list_sorts_by_fidelity_on_its_own_with_scripts_off(open_page):
    page = open_page(f"<meta charset=utf-8>{many()._repr_html_() * 2}", java_script_enabled=False)
    picks, everything, _, other_report = page.locator(".lr-browser").all()
    everything.get_by_label("Lowest fidelity").check()
    assert top_to_bottom(everything) == [3, 4, 1, 6, 0, 2, 5]
    assert top_to_bottom(picks) == [0, 1, 2, 3, 4]
    other_report.get_by_label("Highest fidelity").check()
    assert top_to_bottom(other_report) == [5, 2, 0, 6, 1, 4, 3]
    assert top_to_bottom(everything) == [3, 4, 1, 6, 0, 2, 5]
    titles, first = everything.locator(".lr-titles"), everything.locator("details").nth(3)
    assert titles.bounding_box()["y"] < first.bounding_box()["y"]


def test_an_entry_opens_to_its_explanation(open_page):
    entry = open_page(many().to_html()).locator(".lr-list > details").nth(2)
    assert not entry.locator(".lm-headline").is_visible()
    entry.locator("summary.lr-line").click()
    assert entry.locator(".lm-headline").is_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_long_names_fit_a_phone(open_page, scheme):
    wide = made_up.table({"w" * 300: "v" * 300, "b": 1}, (1234567.0, -2.0))
    page = open_page(limette.Explanations([wide] * 7).to_html(), 380, color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") == 380
