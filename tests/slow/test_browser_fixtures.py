import base64
import hashlib

import pytest

pytestmark = pytest.mark.slow

SCRIPT = """const heard = [];
addEventListener("keydown", event => heard.push(event.key));
document.querySelector("button").addEventListener("click", () => heard.push("click"));"""
DIGEST = base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode()
PAGE = f"""<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>A form</title>
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'sha256-{DIGEST}'">
<main><h1>A form</h1><p><input id="name" aria-label="Name"><p><button id="go">Go</button></main>
<script>{SCRIPT}</script></html>"""


def test_keys_and_clicks_reach_the_page(show_in_each):
    page = show_in_each(PAGE, width=380)
    assert page.evaluate("innerWidth") == 380
    page.keyboard.press("Tab")
    page.keyboard.type("a")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.id") == "go"
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    page.click("#go")
    assert page.input_value("#name") == "a"
    assert page.evaluate("heard") == ["Tab", "a", "Tab", "Enter", "click", "Escape", "click"]


def test_axe_finds_a_planted_fault_under_a_strict_policy(show_in_each, violations):
    page = show_in_each(PAGE)
    assert violations(page) == []
    page.evaluate("document.getElementById('name').removeAttribute('aria-label')")
    (fault,) = violations(page)
    assert fault.startswith("label at #name: ")
    assert violations(page, rules={"label": {"enabled": False}}) == []
