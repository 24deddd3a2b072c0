"""Fixtures that open pages in real browsers: `show`, `show_in_each` and `violations`."""

import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

AXE = Path(sys.prefix) / "node_modules" / "axe-core" / "axe.min.js"
RUN_AXE = """async options => (await axe.run(document, options)).violations.flatMap(rule =>
    rule.nodes.map(node => `${rule.id} at ${node.target}: ${node.failureSummary ?? rule.help}`))"""
# Firefox has no one switch for its background requests. Without names, none finds its host.
FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


def lacking(reason):
    """Skips the test, or fails it where the browsers and axe-core are meant to be installed."""
    if os.environ.get("LIMETTE_REQUIRE_BROWSERS"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def program(title, *names):
    return next(filter(None, map(shutil.which, names)), None) or lacking(
        f"needs {title} on the PATH"
    )


# Not for the whole session: Playwright's event loop would get in the way of other tests' own.
@pytest.fixture(scope="module")
def driver():
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        lacking("needs Playwright")
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(driver):
    """Chromium."""
    path = program("Chromium", "chromium", "chromium-browser")
    with driver.chromium.launch(executable_path=path) as chromium:
        yield chromium


@pytest.fixture(scope="module")
def firefox(driver):
    """The system's own Firefox, which Playwright drives over WebDriver BiDi."""
    path = program("Firefox", "firefox-esr", "firefox")
    with driver.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=FIREFOX_OFFLINE
    ) as launched:
        yield launched


@contextmanager
def pages(browser, folder):
    contexts, noise = [], []

    def open_page(html, width=1100, **settings):
        file = folder / f"{len(contexts)}.html"
        file.write_text(html, encoding="utf-8")
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}, **settings))
        page = contexts[-1].new_page()
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", lambda error: noise.append(str(error)))
        page.on(
            "request", lambda request: request.url == file.as_uri() or noise.append(request.url)
        )
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert noise == []


@pytest.fixture
def show(browser, tmp_path):
    """`show(html, width, **settings)` opens a file in Chromium, and returns Playwright's page.

    The test fails on any console message, script error or further request.
    """
    with pages(browser, tmp_path) as open_page:
        yield open_page


@pytest.fixture(params=["chromium", "firefox"])
def show_in_each(request, tmp_path_factory):
    """Like `show`, but the test runs twice: in Chromium and in Firefox.

    Both have `evaluate`, `keyboard`, `mouse`, locators and screenshots. Firefox ignores
    `color_scheme`, `emulate_media` and `java_script_enabled`, so test those with `show`.
    """
    launched = request.getfixturevalue("browser" if request.param == "chromium" else "firefox")
    with pages(launched, tmp_path_factory.mktemp("pages")) as open_page:
        yield open_page


@pytest.fixture
def violations():
    """`violations(page, **options)` lists what axe-core faults in the page as it now stands.

    Write `assert violations(page) == []`. Each fault reads "rule at selector: how to fix it".
    The options are `axe.run`'s, such as `rules={"region": {"enabled": False}}`. The page must have
    scripts on, but its Content-Security-Policy does not matter.
    """
    if not AXE.exists():
        lacking("needs axe-core, which `make test-slow` installs where npm is on the PATH")

    def check(page, **options):
        # A script tag would be refused by the page's policy, which does not cover the driver.
        page.evaluate(f"() => {{ {AXE.read_text(encoding='utf-8')}\n}}")
        return [" ".join(fault.split()) for fault in page.evaluate(RUN_AXE, options)]

    return check
