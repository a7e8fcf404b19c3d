"""Fonts for users' text in figures. matplotlib's own lacks many scripts, such as Chinese and Devanagari."""

import base64
import io
import logging
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from anyascii import anyascii
from fontTools import subset
from fontTools.ttLib import TTFont, TTLibError
from matplotlib import font_manager, patheffects
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

MAIN_FAMILY = "DejaVu Sans"
_PREFERRED_FAMILIES = (
    *("Noto Sans CJK SC", "Noto Sans SC", "WenQuanYi Micro Hei", "Droid Sans Fallback", "Noto Sans Devanagari"),
    *("Microsoft YaHei", "Nirmala UI"),
    *("PingFang SC", "Hiragino Sans GB", "Kohinoor Devanagari"),
)
"""The usual sans-serif fonts for these scripts on Linux, Windows and macOS. Any other that has the letters will do."""
_REGULAR_WEIGHT = 400


@dataclass(frozen=True)
class _Face:
    """One font of a file, which may hold several."""

    path: str
    index: int
    entry: font_manager.FontEntry
    is_truetype: bool

    def filter_covered(self, letters: frozenset[str]) -> frozenset[str]:
        font = FT2Font(self.path, face_index=self.index)
        return frozenset(letter for letter in letters if font.get_char_index(ord(letter)))


def assign_fonts(figure: Figure) -> None:
    """Give each of a figure's texts the installed fonts that its letters need."""
    for text in figure.findobj(Text):
        if not _find_foreign_letters(text.get_text()):
            continue
        text.set_text(make_drawable(text.get_text()))
        faces, _ = _choose_faces(_find_foreign_letters(text.get_text()))
        text.set_fontfamily([MAIN_FAMILY, *(face.entry.name for face in faces)])
        text.set_fontweight("normal")  # Many of these fonts have no bold, which matplotlib would warn of.
        if not all(face.is_truetype for face in faces):
            # matplotlib embeds every font as TrueType, which makes an invalid PDF of any other. This draws outlines.
            text.set_path_effects([patheffects.Normal()])


def make_drawable(words: str) -> str:
    """Return the text, with any word that no installed font can draw spelt in Latin letters."""

    def respell(match: re.Match[str]) -> str:
        word = match[0]
        if missing.isdisjoint(word):
            return word
        _log_missing_font()
        return "".join(anyascii(letter) if letter in foreign else letter for letter in word) or "?"

    words = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", unicodedata.normalize("NFC", words))
    foreign = _find_foreign_letters(words)
    _, missing = _choose_faces(foreign)
    return re.sub(r"[^ \n]+", respell, words)


def embed_fonts(svg: str, figure: Figure) -> str:
    """Put the figure's fonts in its SVG. matplotlib can keep the text as text, but then leaves them out."""
    families = {MAIN_FAMILY}
    for text in figure.findobj(Text):
        if not text.get_path_effects():
            faces, _ = _choose_faces(_find_foreign_letters(text.get_text()))
            families.update(face.entry.name for face in faces)
    rules = "".join(_write_font_rule(family, set(svg)) for family in sorted(families))
    return re.sub(r"<style[^>]*>", lambda tag: tag[0] + rules, svg, count=1)


def _write_font_rule(family: str, letters: set[str]) -> str:
    """Return a CSS rule that holds the font, cut down to these letters and the shapes that they combine into."""
    logging.getLogger("fontTools.subset").setLevel(logging.ERROR)  # It warns of each table that it drops.
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    with TTFont(path, fontNumber=path.face_index, recalcTimestamp=False) as font:
        subsetter = subset.Subsetter(subset.Options(drop_tables=["FFTM", "MATH"]))
        subsetter.populate(text="".join(letters))
        subsetter.subset(font)
        font.save(file := io.BytesIO())
    data = base64.b64encode(file.getvalue()).decode()
    return f"@font-face{{font-family:'{family}';src:url(data:font/ttf;base64,{data})}}"


def _find_foreign_letters(words: str) -> frozenset[str]:
    """Return the characters that the main font lacks."""
    return frozenset(words) - _list_main_letters()


@cache
def _list_main_letters() -> frozenset[str]:
    font = FT2Font(font_manager.findfont(MAIN_FAMILY))
    return frozenset(map(chr, font.get_charmap())) | {"\n"}


@cache
def _choose_faces(letters: frozenset[str]) -> tuple[tuple[_Face, ...], frozenset[str]]:
    """Return few fonts that cover the letters, and the letters that none has."""
    if not letters:
        return (), letters
    coverage = {face: face.filter_covered(letters) for face in _list_installed_faces()}
    chosen = []
    while any(covered & letters for covered in coverage.values()):
        face = max(coverage, key=lambda face: len(coverage[face] & letters))
        _register_font(face.path)
        chosen.append(face)
        letters -= coverage[face]
    return tuple(chosen), letters


@cache
def _register_font(path: str) -> None:
    font_manager.fontManager.addfont(path)


@cache
def _list_installed_faces() -> list[_Face]:
    """Return one face of each family, the most suitable first. matplotlib's own list misses fonts installed since."""
    faces = [face for path in sorted(font_manager.findSystemFonts()) for face in _read_faces(path)]
    best: dict[str, _Face] = {}
    for face in sorted(faces, key=_rank_face):
        best.setdefault(face.entry.name, face)
    return list(best.values())


def _read_faces(path: str) -> Iterator[_Face]:
    with suppress(OSError, RuntimeError, ValueError, TTLibError):  # A damaged font, or one made of bitmaps.
        for index in range(FT2Font(path).num_faces):
            entry = font_manager.ttfFontProperty(FT2Font(path, face_index=index))
            if not re.search(r"Last ?Resort|Color Emoji|^\.", entry.name):  # Boxes, pictures and macOS's own.
                with TTFont(path, fontNumber=index, lazy=True) as tables:
                    is_truetype = "glyf" in tables
                yield _Face(path, index, entry, is_truetype)


def _rank_face(face: _Face) -> tuple[int, ...]:
    """Upright and regular go first. Among the usual fonts TrueType does, since its text can be searched in a PDF."""
    entry = face.entry
    return (
        entry.style != "normal",
        abs(int(entry.weight) - _REGULAR_WEIGHT),
        entry.name not in _PREFERRED_FAMILIES,
        "Sans" not in entry.name and entry.name not in _PREFERRED_FAMILIES,
        not face.is_truetype,
    )


@cache
def _log_missing_font() -> None:
    logging.getLogger("limbwise").warning(
        "No font on this machine has all the letters of a name, so it is spelt in Latin letters. "
        "Install one for its script, such as Noto Sans, and draw it again."
    )
