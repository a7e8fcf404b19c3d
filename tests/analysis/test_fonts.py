"""Names in any script are drawn in figures, or spelt in Latin letters where no font has them."""

import base64
import io
import re

import numpy as np
import pytest
from fontTools.ttLib import TTFont

from limbwise.analysis.figures import fonts
from limbwise.analysis.figures.page_layout import (
    PageLayout,
    encode_figure,
    print_style,
    rasterise_figure,
    truncate_to_width,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
CHINESE, HINDI = "张伟", "प्रिया"
INSTALLED = fonts._list_installed_faces


def draw(words):
    with print_style():
        sheet = PageLayout(1.5)
        sheet.add_text(words, 0.1, 0.1, size=16)
        return sheet.finish(0.5)


def require_font(words):
    if fonts.make_drawable(words) != words:
        pytest.skip(f"needs a font for {words}, such as Noto Sans")


@pytest.fixture
def no_fonts(monkeypatch):
    monkeypatch.setattr(fonts, "_list_installed_faces", list)
    fonts._choose_faces.cache_clear()
    fonts._log_missing_font.cache_clear()
    yield
    fonts._choose_faces.cache_clear()


@pytest.mark.parametrize(("name", "other"), [(CHINESE, "王芳"), (HINDI, "श्रिमा")])
def test_a_name_is_drawn_with_its_own_letters(name, other, caplog):
    require_font(name)
    assert not np.array_equal(
        rasterise_figure(draw(name), 150), rasterise_figure(draw(other), 150)
    )  # Boxes would be alike.
    assert b"LastResort" not in encode_figure(draw(name), "pdf")
    assert not caplog.messages


def test_an_svg_holds_the_font_of_a_name():
    require_font(name := HINDI)
    svg = encode_figure(draw(name), "svg").decode()
    embedded = [TTFont(io.BytesIO(base64.b64decode(data))) for data in re.findall(r"base64,([^)]+)\)", svg)]
    assert name in svg
    assert any(set(map(ord, name)) <= set(font.getBestCmap()) for font in embedded)


def test_a_font_that_is_not_truetype_is_drawn_as_outlines(no_fonts, monkeypatch):
    faces = [face for face in INSTALLED() if not face.is_truetype]
    monkeypatch.setattr(fonts, "_list_installed_faces", lambda: faces)
    require_font(CHINESE)
    assert b"/FontFile" not in encode_figure(draw(CHINESE), "pdf")
    assert (rasterise_figure(draw(CHINESE), 150) < 128).any()


def test_devanagari_letters_join():
    def measure_ink(words):
        return np.ptp(np.flatnonzero((rasterise_figure(draw(words), 600) < 128).any(axis=(0, 2))))

    require_font("क्ष")
    assert measure_ink("क्ष") < 0.7 * measure_ink("कष")  # The first is one conjunct letter.


def test_without_a_font_a_name_is_spelt_in_latin_letters(no_fonts, caplog):
    figure = draw(f"Zoë {CHINESE} {HINDI}")
    assert ">Zoë ZhangWei priya<" in encode_figure(figure, "svg").decode()
    assert b"LastResort" not in encode_figure(figure, "pdf")
    (message,) = caplog.messages
    assert "Install" in message


def test_control_characters_are_not_drawn():
    assert ">a b<" in encode_figure(draw("a\x07b"), "svg").decode()


def test_a_long_name_is_cut_by_its_width():
    require_font(CHINESE)
    assert truncate_to_width("a" * 20, 0.61) == "a" * 9 + "…"
    assert truncate_to_width(CHINESE * 10, 0.61) == CHINESE * 2 + "…"
