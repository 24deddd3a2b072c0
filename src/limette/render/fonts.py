"""Installed fonts that have the glyphs for the user's text."""

import re
import sys
import unicodedata
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.text import Text

# Scripts of South and Southeast Asia, and Hangul spelled in parts. Their letters merge, stack or
# change places.
_SHAPED = re.compile(
    "[\u0900-\u109f\u1100-\u11ff\u1700-\u18af\u1900-\u1aaf\u1b00-\u1c4f\ua800-\ua9ff"
    "\uaa00-\uaaff\uabc0-\uabff\U00011000-\U00011fff]"
)


@dataclass(frozen=True, slots=True)
class Lettering:
    """Font families that between them cover some texts, and the characters that cannot be drawn."""

    families: list[str]
    missing: frozenset[str]

    def spell(self, text: str) -> str:
        """The text with each missing character as its code, which says more than an empty box."""
        return "".join(f"[U+{ord(char):04X}]" if char in self.missing else char for char in text)

    def apply(self, artist: Artist) -> None:
        """Set every text in the artist in these fonts, as typed: `$` starts no mathematics."""
        for axis in artist.findobj(Axis):
            labels = [label.get_text() for label in axis.get_ticklabels()]
            if not self.missing.isdisjoint("".join(labels)):
                axis.set_ticks(axis.get_ticklocs(), [self.spell(label) for label in labels])
        for text in artist.findobj(Text):
            text.set(fontfamily=self.families, parse_math=False, usetex=False)
            text.set_text(self.spell(text.get_text()))


def lettering_for(texts: Iterable[str]) -> Lettering:
    """Matplotlib's current font, then as few others as cover the rest. Warns once if none does."""
    characters = set().union(*texts)
    families = list(rcParams["font.family"])
    missing = {char for char in characters if _needs_glyph(char)}
    unshaped = _unshaped(missing)
    missing -= unshaped
    missing -= _covered(families[0], missing)
    if missing:
        candidates = {family: _covered(family, missing) for family in _installed(characters)}
        while (
            found := missing
            & candidates[
                best := max(candidates, key=lambda family: len(candidates[family] & missing))
            ]
        ):
            families.append(best)
            missing -= found
    if missing:
        warnings.warn(
            f"No font that Matplotlib can use has {' '.join(sorted(missing)[:8])}, so the figure "
            "shows such characters by their codes. Install the Noto fonts (on Debian and Ubuntu, "
            "fonts-noto-core and fonts-noto-cjk; for emoji, fonts-symbola), then delete "
            "Matplotlib's font cache, in matplotlib.get_cachedir(). The HTML view needs neither.",
            stacklevel=_depth_of_caller(),
        )
    return Lettering(families, frozenset(missing | unshaped))


def _unshaped(characters: set[str]) -> set[str]:
    """Those that this Matplotlib would put in the wrong order or form. Warns once of any."""
    if matplotlib.__version_info__ >= (3, 11):
        return set()
    found = {
        char
        for char in characters
        if unicodedata.bidirectional(char) in ("R", "AL") or _SHAPED.match(char)
    }
    if found:
        warnings.warn(
            f"Matplotlib {matplotlib.__version__} would draw {' '.join(sorted(found)[:8])} "
            "backwards or misspelt, so the figure shows such characters by their codes. Upgrade "
            "it: pip install 'matplotlib>=3.11'. The HTML view needs no upgrade.",
            stacklevel=_depth_of_caller(),
        )
    return found


def _needs_glyph(char: str) -> bool:
    """Joiners, direction marks and variation selectors only steer their neighbours."""
    return unicodedata.category(char) not in ("Cc", "Cf") and not "\ufe00" <= char <= "\ufe0f"


def _covered(family: str, characters: set[str]) -> set[str]:
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):  # A font that FreeType cannot open covers nothing.
        return set()
    return {char for char in characters if font.get_char_index(ord(char))}


def _installed(characters: set[str]) -> list[str]:
    """Upright families, the most fitting first."""
    text = "".join(characters)
    # Han characters have regional forms, and kana or hangul beside them say which is meant.
    region = "JP" if re.search("[ぁ-ヿ]", text) else "KR" if re.search("[가-힣]", text) else "SC"
    families = {
        font.name
        for font in font_manager.fontManager.ttflist
        # Last Resort claims every character, and draws a box for each.
        if (font.style, font.weight) == ("normal", 400) and not font.name.startswith("Last Resort")
    }
    return sorted(
        families,
        key=lambda name: ("Sans" not in name, "Mono" in name, not name.endswith(region), name),
    )


def _depth_of_caller() -> int:
    """The stack level of the first frame outside this package, where a warning belongs."""
    package, frame, level = str(Path(__file__).parents[1]), sys._getframe(1), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    return level
