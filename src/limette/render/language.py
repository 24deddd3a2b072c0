"""Which language a text is in, where a browser needs that to pick the shapes of its characters."""

import re

_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa\uff66-\uff9d]")
_HANGUL = re.compile("[\u1100-\u11ff\u3131-\u318e\uac00-\ud7a3]")
_HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]")
_OTHER_WORD = re.compile("[A-Za-z\u00c0-\u1fff]+")
_SAMPLE = 20_000
# Chinese borrows a kana now and then, as in a brand's name.
_BORROWED = 0.02


def language_of(text: str) -> str | None:
    """`ja`, `ko` or `zh`, or None for a text that is mostly in another script.

    Han characters alone count as Chinese, so pass all the text that belongs together.
    """
    if text.isascii():
        return None
    sample = text[:_SAMPLE]
    kana, hangul, han = (len(script.findall(sample)) for script in (_KANA, _HANGUL, _HAN))
    if kana + hangul + han <= len(_OTHER_WORD.findall(sample)):
        return None
    if max(kana, hangul) <= _BORROWED * han:
        return "zh"
    return "ja" if kana >= hangul else "ko"
