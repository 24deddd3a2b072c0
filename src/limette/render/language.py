"""Which language a text is in, where a browser needs that to pick the shapes of its characters."""

import re

_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa\uff66-\uff9d]")
_HANGUL = re.compile("[\u1100-\u11ff\u3131-\u318e\uac00-\ud7a3]")
_HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]")
_OTHER_WORD = re.compile("[A-Za-z\u00c0-\u10ff\u1200-\u1fff]+")
# A stretch of any of the three scripts, with their punctuation.
RUN = re.compile(f"((?:{_KANA.pattern}|{_HANGUL.pattern}|{_HAN.pattern}|[\u3001-\u3011\u30fc])+)")
_SAMPLE = 20_000
# Chinese borrows a kana now and then, as in a brand's name.
_BORROWED = 0.02
# Japanese does not run on for so many Han characters without a kana.
_PROSE_IN_HAN = re.compile(f"{_HAN.pattern}{{12}}")
# The national character sets: Japanese, and then simplified and traditional Chinese.
_CHARACTER_SETS = ("shift_jis", "gb2312", "big5")


def language_of(text: str, context: str | None = None) -> str | None:
    """`ja`, `ko` or `zh`. None for a text that is mostly in another script, or could be in either.

    `context` is the language of what stands around it, which decides for Han characters alone.
    """
    if text.isascii():
        return None
    sample = text[:_SAMPLE]
    letters = sum(len(script.findall(sample)) for script in (_KANA, _HANGUL, _HAN))
    return language_within(sample, context) if letters >= len(_OTHER_WORD.findall(sample)) else None


def language_within(text: str, context: str | None = None) -> str | None:
    """That of a text's Japanese, Korean or Chinese characters, however few they are."""
    if text.isascii():
        return None
    sample = text[:_SAMPLE]
    kana, hangul, han = (script.findall(sample) for script in (_KANA, _HANGUL, _HAN))
    if max(len(kana), len(hangul)) > _BORROWED * len(han):
        return "ja" if len(kana) >= len(hangul) else "ko"
    if not han:
        return None
    if context is not None:
        return context
    japanese, *chinese = (_lacking("".join(han), name) for name in _CHARACTER_SETS)
    if japanese != min(chinese):
        return "ja" if japanese < min(chinese) else "zh"
    return "zh" if _PROSE_IN_HAN.search(sample) else None


def _lacking(characters: str, character_set: str) -> int:
    return characters.encode(character_set, "replace").count(b"?")
