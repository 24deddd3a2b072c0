import re

import pytest

from limette.render.language import language_of
from tests.views import made_up


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("売上高は前年を上回りました", "ja"),
        ("年齢", "ja"),
        ("영화가 정말 재미있어요", "ko"),
        ("送餐很快，味道还不错", "zh"),
        ("這家餐廳的服務很糟糕，我們不會再來", "zh"),
        ("iPhone の画面", "ja"),
        ("最高", None),
        ("We had 寿司 for lunch, and then we left", None),
        ("très bon", None),
        ("", None),
    ],
)
def test_a_language_is_named_only_where_the_text_shows_it(text, code):
    assert language_of(text) == code


def marked(exp):
    return {text: code for code, text in re.findall(r' lang="(..)"[^>]*>([^<]+)', exp.to_html())}


def test_a_word_in_han_characters_takes_the_language_of_its_text():
    outputs = {"良い": 0.83, "悪い": 0.17}
    found = marked(made_up.text("この店は最高です", {"最高": 0.4}, target="良い", outputs=outputs))
    assert [found[text] for text in ("この店は", "最高", "良い", "悪い")] == ["ja"] * 4
    assert marked(made_up.text("这家店的评价最高", {"最高": 0.4}))["最高"] == "zh"


def test_a_row_s_names_and_values_are_marked_each_on_its_own():
    found = marked(made_up.table({"나이": 29, "city": "とうきょう", "rate": 1}))
    assert (found["나이 = 29"], found["나이"], found["とうきょう"]) == ("ko", "ko", "ja")
    assert "rate" not in found
