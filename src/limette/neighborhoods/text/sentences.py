"""Mend the sentences that ICU ends at an abbreviation or an initial.

ICU can leave those breaks out itself, given the language. But its English list lacks "Dr." and has
"Go." and "Ok.", and its German one takes every word that ends in r. So it is asked only about
words that could not be ordinary ones.
"""

import re
from collections.abc import Collection

_ICU_LANGUAGES = ("en", "de", "es", "fr", "it", "pt", "ru")
_NO_LATIN_VOWEL = re.compile(r"[^\W\d_AEIOUYaeiouy][^\W\d_aeiouyA-ZА-Я]{1,4}")
_DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.-?)+[^\W\d_]")
# The last two words before a full stop that the same line goes on after.
_ENDING = re.compile(r"(?:(\S+)\s+)?(?<!\S)[(\[\"'“‘«„¿¡]*(\S+)\.[^\S\n\r\x85\u2028\u2029]*\Z")
_ENDING_CHARACTERS = 40


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_BEFORE_NAMES = _words(
    "Adm Capt Col Gen Gov Hon Lt Maj Messrs Pres Prof Rep Rev Sen mr mrs prof v "
    "Dipl bzw ca MM Mlle Mme Av Avda Dra Lic Profa Sra Sras Sres Srta "
    "Avv Dott Ing Sig avv dott ing sig г им"
)
_BEFORE_NUMBERS = _words(
    "No Nos Art Ch Eq Fig Figs Sec Tab Vol approx art ch eq fig figs p vol Abb Abs Kap pág с "
    "Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec"
)
# After one of these, a capital letter is no initial.
_LABELLED = _words(
    "a an appendix class figure grade group model option plan section series size table type "
    "vitamin war"
)
# These begin sentences, and hardly ever names.
_OPENERS = _words(
    "A After Also And As At But For He Her His However I If In It Its My Not Now On Our She That "
    "The Their Then There These They This We What When You Your "
    "Aber Dann Das Der Die Er Es Ich Sie Wir Ce Elle Elles Il Ils Je Mais Nous "
    "Ella Ellos Él Pero Yo Lei Lui Poi Ela Ele Eu Mas Мы Но Он Она Они Это Я"
)


def rejoined(pieces: list[str]) -> list[str]:
    """ICU's sentences, with those that end at an abbreviation joined to the next."""
    endings = [_ENDING.search(piece[-_ENDING_CHARACTERS:]) for piece in pieces[:-1]]
    known = _known_to_icu({found[2] for found in endings if found})
    sentences = [pieces[:1]]
    for ending, piece in zip(endings, pieces[1:], strict=True):
        if ending and _goes_on(ending[1] or "", ending[2], piece, known):
            sentences[-1].append(piece)
        else:
            sentences.append([piece])
    return list(map("".join, sentences))


def _goes_on(before: str, word: str, following: str, known: Collection[str]) -> bool:
    """Whether the full stop after `word` is an abbreviation's, and ends no sentence as well."""
    initial_follows = following[0].isupper() and following[1:2] == "."
    opening = re.match(r"\W*(\w*)", following)
    if opening and opening[1] in _OPENERS and not initial_follows:
        return False
    if word in _BEFORE_NUMBERS and following[0].isdigit():
        return True
    is_unit = before[-1:].isdigit()
    if len(word) == 1 and word.isupper():
        is_label = is_unit or before.lower() in _LABELLED or (word == "I" and before != "")
        return initial_follows or not is_label
    if is_unit and word.islower():
        return False
    return word in _BEFORE_NAMES or word in known or bool(_DOTTED.fullmatch(word))


def _known_to_icu(words: Collection[str]) -> set[str]:
    """Those that have no Latin vowel, and that ICU lists for some language in either case."""
    from icu4py.breakers import SentenceBreaker

    asked = [word for word in words if _NO_LATIN_VOWEL.fullmatch(word)]
    forms = {form for word in asked for form in (word, word.lower())}
    trials = "".join(f"{form}. X\n{form[1:]}. X\n" for form in forms)
    listed = set()
    for language in _ICU_LANGUAGES if asked else ():
        pieces = SentenceBreaker(trials, f"{language}@ss=standard")
        kept = {piece.removesuffix(". X\n") for piece in pieces}
        # ICU also matches the end of a longer word.
        listed |= {form for form in forms & kept if len(form) == 2 or form[1:] not in kept}
    return {word for word in asked if word in listed or word.lower() in listed}
