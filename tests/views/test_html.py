import base64
import hashlib
import io
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from PIL import Image

from limette.explanation.instances import ImageInstance
from limette.render.html import fragment, script
from tests.views import made_up


def shaded_photo(exp):
    jpeg = re.search(r'base64,([^"]+)', exp.to_html())[1]
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(jpeg)))).astype(int)


def words_of(html):
    return re.sub(r"<(style|script|title)>.*?</\1>|<[^>]*>", "", html, flags=re.DOTALL).split()


def test_the_notebook_gets_the_view_of_the_file(exp):
    assert words_of(exp._repr_html_()) == words_of(exp.to_html())
    assert f"<script>{script()}</script>" in exp._repr_html_()


def test_there_is_no_id_handler_or_address(exp):
    assert not re.search(r"\sid=|\son\w+=|https?:|url\(", exp.to_html())


def test_only_the_page_s_own_script_may_run(exp):
    (source,) = re.findall(r"<script>(.*?)</script>", exp.to_html(), flags=re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
    assert f"; script-src 'sha256-{digest}'\">" in exp.to_html()


def test_headings_follow_in_order_on_a_page_and_start_at_three_within_another(exp):
    assert re.findall(r"<h(\d)", exp.to_html()) == ["1", "2", "2", "2", "2"]
    assert re.findall(r"<h(\d)", fragment(exp)) == ["3", "3", "3", "3"]


@pytest.mark.parametrize("make", [made_up.hostile_text, made_up.hostile_table])
def test_names_never_become_markup(make):
    html = make().to_html().replace(f"<script>{script()}</script>", "")
    assert "</script>" not in html
    assert made_up.HOSTILE in unescape(html)


def test_the_right_letters_are_shaded_after_emoji():
    html = made_up.text("🎉🎉🎉 fish & chips were <b> soggy", {"soggy": 0.8}).to_html()
    assert re.search(r"🎉🎉🎉 fish &amp; chips were &lt;b&gt; <mark [^>]*>soggy</mark></p>", html)


@pytest.mark.parametrize("shown", [10, 2000])
def test_a_wide_table_stays_under_30_kb_and_says_what_it_left_out(shown):
    row = {f"column number {i}": i * 1.25 for i in range(2000)}
    html = made_up.table(row, np.linspace(0.3, -0.2, shown).tolist()).to_html()
    assert len(html.encode()) < 30_000
    assert f"and {2000 - min(shown, 40):,} more features" in html


def test_a_short_text_with_every_word_shown_stays_under_30_kb():
    weights = {f"word{i:02}": 0.3 - i / 100 for i in range(60)}
    assert len(made_up.text(" ".join(weights), weights).to_html().encode()) < 30_000


def test_segments_are_tinted_by_sign_where_they_lie():
    photo = shaded_photo(made_up.image())
    blueness = photo[120::240, 160::320, 2] - photo[120::240, 160::320, 0]
    assert np.sign(np.fix(blueness / 10)).tolist() == [[-1, 0], [0, 1]]


def test_what_the_crop_left_out_is_hatched():
    exp = made_up.image(crop=(0, 0, 120, 120))
    photo = shaded_photo(exp)
    assert photo[50:200, 350:460].std() < 3
    assert photo[50:200, 500:620].std() > 20
    assert "never saw" in exp.to_html()


def test_a_noisy_photo_with_ragged_segments_has_a_bounded_page():
    rng = np.random.default_rng(0)
    instance = ImageInstance(
        rng.integers(0, 256, (480, 640, 3), np.uint8), rng.integers(0, 10, (480, 640))
    )
    assert len(replace(made_up.image(), instance=instance).to_html()) < 400_000
