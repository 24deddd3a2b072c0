import copy
import json
import pickle

import pytest

import limette
from limette.explanation.json_reading import from_dict
from tests.views import made_up


def paths_in(node, path=()):
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for key, child in children:
        yield (*path, key)
        if isinstance(child, dict | list):
            yield from paths_in(child, (*path, key))


def changed(form, path, value):
    node = form = copy.deepcopy(form)
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    return form


@pytest.mark.parametrize(
    "content",
    [b"", b"[]", b"{}", b"\xff\xfe\x00", b"[" * 100_000, b'{"a": NaN}', pickle.dumps(print)],
    ids=["empty", "list", "bare", "binary", "deep", "nan", "pickle"],
)
def test_other_files_are_refused_by_name(content, tmp_path):
    (tmp_path / "odd.json").write_bytes(content)
    with pytest.raises(limette.LimetteError, match=r"odd\.json.*damaged"):
        limette.load(tmp_path / "odd.json")


def test_a_cut_file_is_refused(exp, tmp_path):
    (tmp_path / "cut.json").write_text(json.dumps(exp.to_dict())[:-30])
    with pytest.raises(limette.LimetteError, match="not valid JSON"):
        limette.load(tmp_path / "cut.json")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(limette.LimetteError, match=r"Cannot read.*nowhere\.json"):
        limette.load(tmp_path / "nowhere.json")


def test_a_newer_version_asks_for_an_upgrade():
    with pytest.raises(limette.LimetteError, match=r"format_version 2.*Upgrade Limette"):
        from_dict({"format_version": 2}, "it")


def test_every_field_is_required(exp):
    form = exp.to_dict()
    for name in form:
        with pytest.raises(limette.LimetteError, match=name):
            from_dict({key: value for key, value in form.items() if key != name}, "it")


def test_unknown_fields_are_ignored(exp):
    assert from_dict(exp.to_dict() | {"later": [1]}, "it") == exp


@pytest.mark.parametrize(
    ("kind", "path", "value", "fault"),
    [
        ("text", ("attributions", 0, "spans", 0, 1), 999, "past the end"),
        ("text", ("attributions", 0, "weight"), "0.5", "'weight' cannot hold"),
        ("table", ("attributions", 0, "features"), [99], "'features' cannot hold"),
        ("table", ("target",), "other", "not among"),
        ("table", ("outputs",), [0.5], "pair up"),
        ("table", ("unit",), "metres", "'unit' cannot hold"),
        ("table", ("options", "seed"), [], "'seed' cannot hold"),
        ("image", ("instance", "segments", "height"), 121, "does not fill"),
        ("image", ("instance", "segments", "height"), 10**9, "cannot be"),
        ("image", ("instance", "segments", "dtype"), "object", "cannot be"),
        ("image", ("instance", "preview"), "AAAA", "PNG"),
        ("image", ("instance", "crop"), [0, 0, 999, 9], "'crop' cannot hold"),
    ],
)
def test_the_fault_is_named(kind, path, value, fault):
    with pytest.raises(limette.LimetteError, match=fault):
        from_dict(changed(made_up.KINDS[kind]().to_dict(), path, value), "it")


def test_whatever_loads_can_be_shown(exp):
    form, refused = exp.to_dict(), 0
    for path in paths_in(form):
        for value in (None, "", -1, 10**400, [], "NaN", "Infinity"):
            try:
                loaded = from_dict(changed(form, path, value), "it")
            except limette.LimetteError:
                refused += 1
            else:
                assert "The model" in str(loaded)
                assert exp.instance.kind == "image" or "The model" in loaded.to_html()
    assert refused > 100
