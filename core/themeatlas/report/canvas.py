"""A matplotlib figure as an SVG or PNG file, with no display and no browser."""

import threading
import warnings
from collections.abc import Callable
from functools import cache
from io import BytesIO
from itertools import accumulate
from unicodedata import east_asian_width

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from themeatlas.base.errors import AtlasError
from themeatlas.figures.cards import shortened
from themeatlas.figures.printouts import printable

INK, WIDTH_INCHES = "#1B2430", 7.0
"""The width of two columns of a journal, and of the text on A4 or Letter."""
_DPI = 300
_STYLE = {
    "text.parse_math": False,  # a post's dollar signs are not TeX
    "svg.fonttype": "none",  # text stays text, so that the viewer's fonts can draw any script
    "svg.hashsalt": "themeatlas",
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "legend.frameon": False,
    "text.color": INK,
}
_styling = threading.Lock()
"""matplotlib's style belongs to the whole process."""


def render(draw: Callable[[Figure], object], kind: str, description: str = "") -> bytes:
    """`kind` is "svg" or "png". `draw` sets the figure's height."""
    with _styling, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # the user's own style might run TeX on the posts
        matplotlib.rcParams.update(_STYLE)
        # An SVG's letters are only measured here, and a PNG's have been checked.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw(figure := Figure((WIDTH_INCHES, 4), layout="constrained"))
        for text in figure.findobj(Text):
            text.set_text(printable(text.get_text()))  # XML cannot hold control characters
            if kind == "png" and not text.get_text().isascii():
                text.set_fontfamily(_fonts_for(text.get_text()))
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type")) if kind == "svg" else {}
        metadata = blank | {"Description": printable(description) or None}
        figure.savefig(file := BytesIO(), format=kind, dpi=_DPI, metadata=metadata)
    return file.getvalue()


def fitted(text: str, letters: int) -> str:
    """Cut to the width of this many Latin letters. Japanese and Chinese ones take two."""
    widths = accumulate(1 + (east_asian_width(letter) in "WF") for letter in text)
    return shortened(text, sum(width <= letters for width in widths))


def _fonts_for(text: str) -> list[str]:
    """Installed fonts that have its letters between them. A lone emoji may go without."""
    found = dict.fromkeys(["DejaVu Sans"])
    for letter in sorted(set(text)):
        if font := _font_with(letter):
            found[font] = None
        elif letter.isalpha():
            raise AtlasError(
                f"No font on this machine has the letter “{letter}”, so a PNG would show boxes. "
                "Export an SVG, or install the Noto fonts."
            )
    return list(found)


@cache
def _font_with(letter: str) -> str | None:
    fonts = sorted(
        (font for font in font_manager.fontManager.ttflist if "Last Resort" not in font.name),
        key=lambda font: (font.name != "DejaVu Sans", "Sans" not in font.name, font.name),
    )
    regular = (font for font in fonts if font.style == "normal" and font.weight in (400, 500))
    having = (f.name for f in regular if font_manager.get_font(f.fname).get_char_index(ord(letter)))
    return next(having, None)
