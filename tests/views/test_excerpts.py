import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from limette.render import chart
from limette.render.excerpt import GAP, excerpt
from limette.render.prose import sentence_starts
from tests.views import made_up


def cut(exp, limit):
    return excerpt(exp.instance.text, chart.bars(exp), limit)


@given(st.lists(st.sampled_from(["great", "slow", "🎉", " ", "\n", "最高", "<b>"]), min_size=1))
def test_a_short_text_is_whole_and_only_its_features_are_shaded(tokens):
    shown = cut(made_up.text("".join(tokens)), 1000)
    assert "".join(piece.text for piece in shown.pieces) == "".join(tokens)
    shaded = [piece.text for piece in shown.pieces if piece.bar]
    assert shaded == [token for token in tokens if token in ("great", "slow")]
    assert not shown.note


def test_a_long_text_keeps_a_passage_for_each_feature_and_says_so():
    shown = cut(made_up.text("great " * 300_000 + "so slow " + "x " * 90_000 + "view"), 1000)
    assert {piece.text for piece in shown.pieces if piece.bar} == {"great", "slow", "view"}
    assert sum(len(piece.text) for piece in shown.pieces if not piece.is_gap) <= 1000
    assert "of 1,980,012 characters" in shown.note


def test_one_endless_token_is_cut():
    shown = cut(made_up.text("a" * 50_000, {"a" * 50_000: 0.3}), 1000)
    assert [(len(piece.text) < 1000, piece.is_gap) for piece in shown.pieces] == [
        (True, False),
        (True, True),
    ]


def plain(shown):
    return "".join(piece.text for piece in shown.pieces)


FILLER = "Nothing much happened here. "
DENIAL = (
    "I don't think, whatever Mr. Smith of the U.S. office (i.e. the boss) may say about it at the "
    "long meetings that we all have to sit through\nevery week, that the food is great."
)


@pytest.mark.parametrize("limit", [200, 300, 900])
def test_an_excerpt_keeps_a_far_negation_with_its_word(limit):
    shown = cut(made_up.text(f"{FILLER * 50}{DENIAL} {FILLER * 50}", {"great": 0.5}), limit)
    assert " ".join(DENIAL.split()) in " ".join(plain(shown).split())
    assert "is cut" not in shown.note


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.lists(st.sampled_from(["great", "slow", "never", "stuff"]), max_size=12), max_size=30
    ),
    st.sampled_from([("They said {} today. ", 100), ("彼は{}と言った。", 90)]),
)
def test_an_excerpt_is_whole_sentences_and_unfolds_to_the_text(words, kind):
    sentences = [kind[0].format(" ".join(own)) for own in words]
    exp = made_up.text("".join(sentences))
    shown = excerpt(exp.instance.text, chart.bars(exp), kind[1], folding=True)
    left = plain(shown).replace(GAP, "")
    for sentence in sentences:
        left = left.replace(sentence, "")
    assert left == ""
    unfolded = [own for piece in shown.pieces for own in piece.folded or [piece]]
    assert "".join(piece.text for piece in unfolded) == exp.instance.text
    assert sum(piece.bar is not None for piece in unfolded) == sum(
        word in ("great", "slow") for own in words for word in own
    )


def test_an_empty_line_within_a_sentence_does_not_end_it():
    denial = "I do not think\n\nthat the food is great."
    assert denial in plain(cut(made_up.text(f"{FILLER * 50}{denial}", {"great": 0.5}), 45))


def test_a_sentence_that_cannot_fit_is_said_to_be_cut():
    shown = cut(made_up.text("on and " * 300 + "great " + "on and " * 300), 500)
    assert shown.note.endswith("A sentence too long to show is cut.")


PARAGRAPH = "The food was great, so we stayed on for hours and talked about it. " * 4


@pytest.mark.parametrize(("quoting", "end"), [("", "\n"), ("", "\r\n"), ("> ", "\n"), (">>", "\n")])
def test_lines_that_a_mail_program_broke_are_joined(quoting, end):
    wrapped = end.join(quoting + line for line in textwrap.wrap(PARAGRAPH, 72))
    shown = cut(made_up.text(f"Subject: lunch{end}{end}{wrapped}{end}Bye"), 1000)
    assert plain(shown).startswith(f"Subject: lunch\n\n{quoting}{PARAGRAPH.strip()}")
    assert [piece.text for piece in shown.pieces if piece.bar] == ["great"] * 4


@pytest.mark.parametrize(
    "lines",
    [
        ["The sea is great tonight,", "the tide is full,", "the moon lies fair"],
        ["- a great many things that have to be done before we may leave"] * 3,
        ["anna: we had a great time at the place down by the old river"] * 3,
        ["We had a great time at the place down by the old river bank."] * 3,
        ["great = compute(first_argument, second_argument, third_argument);"] * 3,
    ],
)
def test_lines_that_were_meant_stay(lines):
    assert plain(cut(made_up.text("\n".join(lines)), 1000)) == "\n".join(lines)


@pytest.mark.parametrize(
    "sentence",
    [
        "「最高！」とは言えません。",
        "他说“很好。下次再来！”我可不这么想。",
        "I don't think model no. 5 is safe. ",
        "I would never use Yahoo! Mail again. ",
        "It isn't what Messrs. Hart sell here. ",
        'Nobody says "Great! Buy it now." I know that much. ',
        "It is not (as they claim. Ha) the best one. ",
    ],
)
def test_a_stop_within_a_sentence_does_not_end_it(sentence):
    before = 'It is a 5" screen. '
    text = f"{before}{sentence}That is all."
    assert sentence_starts(text) == [0, len(before), len(before + sentence), len(text)]
