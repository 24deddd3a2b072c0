"""The forms of a prompt, and what the model is sent for each."""

import copy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import limette
from limette.neighborhoods.prompt.passage import Passage
from tests.prompts.toys import QUESTION, SOURCE, Recorder, case, reader


def sent(instance, **options):
    model = Recorder()
    return limette.PromptExplainer(model, **options).explain(instance), model.prompts


def test_the_question_and_the_template_are_in_every_prompt():
    template = 'Reply as {"city": ...}.\n{context}\nQ: {question}'
    exp, prompts = sent(case(8, 3), template=template)
    assert all(p.startswith('Reply as {"city": ...}.\n') for p in prompts)
    assert all(p.endswith(f"\nQ: {QUESTION}") for p in prompts)
    assert prompts[0] == template.replace("{context}", case(8, 3)["context"]).replace(
        "{question}", QUESTION
    )
    assert (exp.target, exp.attributions[0].name, exp.feature_count) == ("Lyon", SOURCE, 8)
    assert exp.model_calls == len(prompts)


def test_a_placeholder_in_the_users_text_stays_text():
    _, prompts = sent({"question": "Is {context} set?", "context": r"Lyon has {question} \1."})
    assert r"Lyon has {question} \1." in prompts[0]
    assert "Is {context} set?" in prompts[0]


def test_a_title_stays_as_long_as_any_of_its_document():
    context = [{"title": "Shop", "text": "We sell tea. We sell jam."}, SOURCE, {"text": ""}]
    exp, prompts = sent({"question": QUESTION, "context": context})
    assert all(("Shop\n" in p) == ("We sell" in p) for p in prompts)
    top = exp.attributions[0]
    assert (top.name, top.value, exp.instance.text[slice(*top.spans[0])]) == (SOURCE, 1, SOURCE)
    assert [document.title for document in exp.instance.documents] == ["Shop", "", ""]


@pytest.mark.parametrize(
    ("unit", "context", "name", "count"),
    [
        ("document", ["Tea. Jam.", f"Hello. {SOURCE}"], f"Hello. {SOURCE}", 2),
        ("document", f"Tea. Jam.\n \nHello. {SOURCE}\n\n\nEnd.", f"Hello. {SOURCE}", 3),
        ("word", SOURCE, "Lyon", 5),
        ("sentence", "我们卖茶。仓库在Lyon。天气很好。", "仓库在Lyon。", 3),
        ("sentence", "हम चाय बेचते हैं। गोदाम Lyon में है। ठीक है।", "गोदाम Lyon में है।", 3),
        ("sentence", "Dr. Lee works in Lyon. She left.", "Dr. Lee works in Lyon.", 2),
    ],
)
def test_sources_of_each_unit_and_script(unit, context, name, count):
    exp, _ = sent({"question": QUESTION, "context": context}, unit=unit)
    assert (exp.attributions[0].name, exp.feature_count) == (name, count)
    assert exp.attributions[0].weight == pytest.approx(1)


def test_removed_sentences_leave_no_spaces_and_take_no_paragraph_break():
    text = "One. Two.\n\nThree. Four."
    passage = Passage(text, np.array([[0, 4], [5, 9], [11, 17], [18, 23]]))
    kept = {(1, 0, 0, 1): "One.\n\nFour.", (0, 1, 0, 0): "Two.", (1, 1, 1, 1): text, (0,) * 4: ""}
    assert {mask: passage.keeping(np.array(mask, bool)) for mask in kept} == kept


@given(
    st.lists(st.text(max_size=30), max_size=3), st.sampled_from(["sentence", "word", "document"])
)
def test_any_context_is_first_sent_whole_and_spans_point_at_names(texts, unit):
    context = [*texts, SOURCE]
    exp, prompts = sent(
        {"question": "?", "context": context}, unit=unit, template="{context}{question}"
    )
    assert prompts[0] == "\n\n".join(filter(None, context)) + "?"
    assert all(exp.instance.text[slice(*a.spans[0])] == a.name for a in exp.attributions)


@given(st.lists(st.sampled_from(["Tea.", "Why?", "Answer:", "- jam", " ", "\n", "\n\n", "。"])))
def test_any_string_is_first_sent_as_it_is(pieces):
    text = " ".join(["Hello there.", *pieces, "It is so.", *pieces[:2]])
    assert sent(text)[1][0] == text


def test_the_last_item_of_a_list_is_no_question():
    exp, _ = sent("Say where it is.\nNotes:\n- sells tea\n- warehouse in Lyon")
    assert exp.attributions[0].name == "- warehouse in Lyon"


def test_memory_is_not_claimed_alone_where_the_question_was_guessed():
    exp, _ = sent([MESSAGES[0], {"role": "user", "content": f"{SOURCE} {QUESTION}"}])
    assert "from memory or from the part that is never removed" in " ".join(str(exp).split())


@pytest.mark.parametrize(
    "instance",
    [
        {"question": QUESTION, "context": [{"title": SOURCE, "text": ""}, "Tea."]},
        {"question": QUESTION, "context": [{"title": float("nan"), "text": SOURCE}]},
        {"messages": np.array([{"role": "user", "content": f"{SOURCE} {QUESTION}"}])},
        [{"role": "user", "content": [{"type": "text", "text": t} for t in (SOURCE, QUESTION)]}],
    ],
)
def test_prompts_as_logs_and_frames_hold_them(instance):
    assert sent(instance)[0].attributions[0].name == SOURCE


MESSAGES = [
    {"role": "system", "content": "Be brief. Be kind."},
    {"role": "user", "content": f"I am new here. {SOURCE}", "name": "guest"},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
    {"role": "tool", "content": "Noted."},
    {"role": "user", "content": f"Thanks. {QUESTION}"},
]


@pytest.mark.parametrize(("unit", "count"), [("sentence", 5), ("document", 3)])
def test_messages_keep_their_turns_and_the_last_question(unit, count):
    before = copy.deepcopy(MESSAGES)
    exp, prompts = sent(MESSAGES, unit=unit)
    assert prompts[0] == MESSAGES == before
    assert all([m["role"] for m in p] == [m["role"] for m in MESSAGES] for p in prompts)
    assert all(p[-1] == MESSAGES[-1] and p[1]["name"] == "guest" for p in prompts)
    assert SOURCE in exp.attributions[0].name
    assert exp.feature_count == count
    assert ("message" in str(exp)) == (unit == "document")


def test_context_within_the_last_message_is_weighed_and_its_question_is_not():
    last = {"role": "user", "content": f"We sell tea. {SOURCE}\n\nQuestion: {QUESTION}"}
    exp, prompts = sent([MESSAGES[0], last])
    assert (exp.attributions[0].name, exp.instance.question) == (SOURCE, f"Question: {QUESTION}")
    assert all(p[-1]["content"].endswith(f"Question: {QUESTION}") for p in prompts)


@pytest.mark.parametrize(
    ("text", "question", "count"),
    [
        (f"We sell tea. {SOURCE} {QUESTION}", QUESTION, 2),
        (f"We sell tea. {SOURCE} {QUESTION}\nAnswer:", f"{QUESTION}\nAnswer:", 2),
        (f"{QUESTION} We sell tea. {SOURCE} Yes.", QUESTION, 3),
        (f"We sell tea. {SOURCE} So it is in", "So it is in", 2),
        (
            f"{SOURCE}\nQuestion: {QUESTION}\nBe brief.\nAnswer:",
            f"Question: {QUESTION}\nAnswer:",
            2,
        ),
        (f"Use this.\n{QUESTION}\n{SOURCE}", QUESTION, 2),
        (f"We sell tea. {SOURCE} Sum it up.", "", 3),
    ],
)
def test_one_string_keeps_its_question(text, question, count):
    exp, prompts = sent(text)
    assert (exp.instance.question, exp.feature_count, prompts[0]) == (question, count, text)
    assert all(line in prompt for prompt in prompts for line in question.split("\n"))
    assert exp.attributions[0].name == SOURCE


@pytest.mark.parametrize(
    "instance",
    [
        case(6, 2, answer="No idea"),
        pd.Series(case(6, 2, answer="No idea", id=7)),
        [*MESSAGES, {"role": "assistant", "content": "No idea"}],
        {"messages": MESSAGES, "answer": "No idea"},
        {"prompt": f"Tea. {SOURCE} {QUESTION}", "answer": "No idea"},
    ],
)
def test_a_logged_answer_is_explained_in_place_of_the_models(instance):
    exp, _ = sent(instance)
    assert (exp.target, exp.instance.is_given, exp.from_memory) == ("No idea", True, False)
    assert (exp.attributions[0].name, exp.attributions[0].weight) == (SOURCE, pytest.approx(-1))
    assert any("little like this one" in warning for warning in exp.warnings)


@pytest.mark.parametrize(
    ("instance", "cause"),
    [
        ({"query": "Where?", "context": "Lyon."}, "'query'"),
        ({"question": "Where?"}, '"context"'),
        ({"question": "Where?", "context": "Lyon.", "prompt": "Hello."}, "just one"),
        ({"question": "Where?", "context": []}, "nothing to explain"),
        ({"question": "Where?", "context": " ?! "}, "nothing to explain"),
        ({"question": "Where?", "context": ["Lyon.", 7]}, "Document 1"),
        ({"question": "Where?", "context": [{"body": "Lyon."}]}, "Document 0"),
        ({"question": 7, "context": "Lyon."}, "The question"),
        (case(answer=" "), "answer is empty"),
        (["Hello.", "Where?"], "explain_many"),
        ([{"role": "system", "content": "Hello."}], '"user"'),
        ([{"role": "user", "content": [{"type": "image"}]}], "Message 0's content"),
        (b"Lyon.", "Cannot explain"),
        ("Lyon. " * 400_000, "limit is 2,000,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_refused_before_any_call(instance, cause):
    model = Recorder()
    with pytest.raises(limette.LimetteError, match=cause):
        limette.PromptExplainer(model).explain(instance)
    assert not model.prompts


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"unit": "sentences"}, "Did you mean 'sentence'"),
        ({"template": "{context} {query}"}, "{question}"),
        ({"similarity": "cosine"}, "function of two texts"),
        ({"max_new_tokens": 5}, "Transformers"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(limette.LimetteError, match=cause):
        limette.PromptExplainer(reader, **options)


def test_a_template_is_not_ignored_where_it_cannot_apply():
    with pytest.raises(limette.LimetteError, match="whole already"):
        sent(MESSAGES, template="{context} {question}")
