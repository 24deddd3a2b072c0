"""Reading a model report without a browser."""

import base64
import html
import json
import re
import zlib


def words(page):
    """What a reader sees with scripts off, folded or not."""
    unseen = r"(?s)<(style|title|script|template)\b.*?</\1>|</?(b|bdi)\b[^>]*>"
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", re.sub(unseen, "", page))).split())


def picked(page):
    """The ids of the explanations that need no script."""
    return [html.unescape(own) for own in re.findall(r'class="lr-id">([^<]+)', page)]


def listed(page):
    """By id, each row of the script's list, with its whole `view` if it has one."""
    data = json.loads(re.search(r'class="lr-data">(.*?)</script>', page)[1])
    rows = _unpacked(data["rows"])
    for place, view in data["views"].items():
        rows[int(place)]["view"] = _unpacked(view)
    return dict(zip(data["ids"], rows, strict=True))


def _unpacked(packed):
    return json.loads(zlib.decompress(base64.b64decode(packed)))
