from functools import cache

import numpy as np
import pytest

import limette
from tests.sets import toys
from tests.views import made_up

pytestmark = pytest.mark.slow

FIDELITIES = (0.7, 0.2, 0.9, None, -0.4, 0.95, 0.5)
FOCUSED = (
    "document.activeElement.querySelector('.lr-id')?.textContent ?? document.activeElement.name"
)


@cache
def loans(count=620):
    """More rows than have whole views, and than the list shows at first."""
    items = []
    for n in range(count):
        chance = (37 * n % count + 0.5) / count
        row = {"age": 20 + n % 50, "city": ("Lyon", "Oslo")[n % 2], "debt": None}
        outputs = {"bad": 1 - chance, "good": chance}
        changes = {"prediction": chance, "outputs": outputs, "fidelity": n / count}
        items.append(made_up.table(row, warnings=("Mind the gap.",) * (n % 200 == 9), **changes))
    return limette.Explanations(items, ids=[f"C{count - n}" for n in range(count)]).to_html()


def opened(show, html, *arguments, **settings):
    page = show(html, *arguments, **settings)
    page.wait_for_selector(".lr-all details")
    return page


def ids(page):
    return page.locator(".lr-all .lr-id").all_text_contents()


def test_any_row_is_found_by_its_id_and_opened_from_the_keyboard(show_in_each):
    page = opened(show_in_each, loans())
    page.get_by_label("Find by id").focus()
    page.keyboard.type("c1")
    assert (ids(page)[:2], len(ids(page))) == (["C1", "C199"], 100)
    assert page.get_by_role("status").inner_text() == "111 of 620 rows. The first 100 are shown."
    page.keyboard.press("Enter")
    assert page.evaluate(FOCUSED) == "C1"
    short = page.locator(".lr-all details[open] .limette")
    assert short.locator("tr").first.inner_text().split() == ["age", "=", "39", "+0.500", "±0.010"]
    assert "short view" in short.inner_text()
    page.get_by_label("Find by id").fill("620")
    page.keyboard.press("Enter")
    assert "No row listed is exactly “620”" in page.get_by_role("status").inner_text()
    assert page.locator(".lr-all details[open]").count() == 0
    page.locator(".lr-all summary").first.click()
    assert "How it adds up" in page.locator(".lr-all details[open] .limette").inner_text()


def test_filters_and_orders_combine_and_tab_follows_the_order_shown(show_in_each):
    page = opened(show_in_each, loans())
    page.get_by_label("Only").select_option("With a warning")
    page.get_by_label("Order").select_option("Highest fidelity")
    page.get_by_label("Find by id").focus()
    stops = []
    for _ in range(8):
        page.keyboard.press("Tab")
        stops.append(page.evaluate(FOCUSED))
    assert stops == ["feature", "predicted", "only", "order", "C11", "C211", "C411", "C611"]
    page.get_by_label("Only").select_option("All")
    for query, count in (("age=2", 0), ("age = 21", 13), ("slo", 0), ("(", 0), ("OSLO", 310)):
        page.get_by_label("With the feature").fill(query)
        assert page.get_by_role("status").inner_text().startswith(f"{count} of 620")
    page.locator("[name=predicted]").select_option("bad")
    page.get_by_label("Order").select_option("Lowest output")
    rows = sorted((37 * n % 620, f"C{620 - n}") for n in range(1, 620, 2))
    assert ids(page) == [own for rank, own in rows if rank < 310][:100]


def test_tab_reaches_the_rows_past_the_first_that_are_shown(show_in_each):
    page = opened(show_in_each, loans())
    page.locator(".lr-all summary").last.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.evaluate(FOCUSED) == "C520"
    while page.locator(".lr-next").is_visible():
        page.locator(".lr-next").press("Enter")
    assert ids(page) == [f"C{n}" for n in range(620, 0, -1)]


def test_hostile_names_and_ids_stay_text(show_in_each):
    names = [
        made_up.HOSTILE,
        "<img src=x onerror=alert(1)>",
        "<!--<script>",
        "__proto__",
        "\\u0041",
    ]
    others = [made_up.text(fidelity=0.1)] * 500  # These take the whole views but one.
    items = [made_up.hostile_text()] * 5 + others[1:]
    many = limette.Explanations(items, ids=[*names, *range(499)])
    page = opened(show_in_each, many.to_html())
    assert ids(page)[:5] == names
    for place in (0, 1):
        entry = page.locator(".lr-all .lr-list > details").nth(place)
        entry.locator("summary").first.click()
        assert made_up.HOSTILE in entry.locator(".lm-weights").inner_text()
        assert made_up.HOSTILE in entry.locator(".lm-warning").first.inner_text()
    assert page.locator("img, mark:not([class])").count() == 0
    assert page.locator("[name=predicted] option").all_text_contents()[1] == made_up.HOSTILE


def test_two_reports_in_a_notebook_are_independent(show):
    many = limette.Explanations([made_up.table(fidelity=value) for value in FIDELITIES])
    page = show(f"<meta charset=utf-8>{many._repr_html_() * 2}")
    first, second = page.locator(".lr-all").all()
    first.get_by_label("Order").select_option("Lowest fidelity")
    second.locator("details").first.wait_for()
    assert "".join(ids(page)) == "3416025" + "0123456"


def test_the_summary_and_picks_are_whole_without_scripts_and_on_paper(show):
    page = show(loans(), java_script_enabled=False)
    page.locator(".lr-column summary").first.click()
    assert page.locator(".lr-scatter svg").first.is_visible()
    assert page.get_by_text("This list needs scripts").is_visible()
    assert not page.get_by_label("Find by id").is_visible()
    headlines = page.locator(".lr-printed .lm-headline").all()
    assert [own.is_visible() for own in headlines] == [True, False, False, False, False]
    page.emulate_media(media="print")
    folded = [*headlines, *page.locator(".lr-dependence, .lr-features").all()]
    assert [own.evaluate("own => own.checkVisibility()") for own in folded] == [True] * 9


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_fault_in_a_report_or_a_comparison(show, violations, scheme):
    rows = toys.frame(12)
    explainer = limette.TabularExplainer(toys.price, rows, neighborhood="bins")
    many = explainer.explain_many(rows, num_samples=64)
    report = opened(show, many.pick(1).to_html(), color_scheme=scheme)
    report.evaluate("document.querySelectorAll('.lr-column, .lr-more').forEach(d => d.open = true)")
    other = limette.TabularExplainer(
        lambda batch: np.asarray(batch["n"]), rows, neighborhood="bins"
    )
    comparison = show(many.compare(other.explain_many(rows)).to_html(), color_scheme=scheme)
    assert violations(report) + violations(comparison) == []


def test_long_names_fit_a_phone(show):
    wide = made_up.table({"w" * 300: "v" * 300, "b": 1}, (1234567.0, -2.0))
    many = limette.Explanations([wide] * 7, ids=["i" * 150 + str(n) for n in range(7)])
    other = made_up.table({"w" * 300: "v" * 300, "b": 1}, (5.0, -2.0))
    comparison = many.compare(limette.Explanations([other] * 7, ids=many.ids))
    for page in (opened(show, many.to_html(), 380), show(comparison.to_html(), 380)):
        page.evaluate("document.querySelectorAll('.lr-column').forEach(own => own.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 380
