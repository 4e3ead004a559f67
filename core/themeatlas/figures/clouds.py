"""Word clouds. `wordcloud` places the words and the browser draws them, so any script shows."""

import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest
from html import escape
from pathlib import Path

from PIL import ImageFont

from themeatlas.figures.palette import colour
from themeatlas.pipeline.results import Topic

GALLERY_SIZE = 12
STRONG = 4
"""How many words take the accent colour."""
_WIDTH, _HEIGHT, _WORDS = 240, 132, 20


@dataclass(frozen=True)
class Placed:
    """A word's centre and size, as parts of the cloud's width (x, size) and height (y)."""

    word: str
    x: float
    y: float
    size: float


def cloud(topic: Topic) -> str:
    return word_cloud(dict(zip(topic.words, topic.weights, strict=True)), colour(topic.id))


def word_cloud(weights: Mapping[str, float], accent: str = colour(0)) -> str:
    """HTML that scales with its container. The strongest words take the accent colour."""
    words = placed(weights)
    strong, spans = f";color:{escape(accent)};font-weight:700", []
    for rank, word in enumerate(words):
        style = f"left:{word.x:.1%};top:{word.y:.1%};font-size:{100 * word.size:.1f}cqw"
        spans.append(f'<span style="{style}{strong * (rank < STRONG)}">{escape(word.word)}</span>')
    # Japanese draws some Han characters in its own way, and the browser must be told.
    language = ' lang="ja"' * bool(re.search("[ぁ-ヺ]", "".join(weights)))
    shape = f"aspect-ratio:{_WIDTH}/{_HEIGHT}"
    return f'<div class="cloud"{language} style="{shape}">{" ".join(spans)}</div>'


def placed(weights: Mapping[str, float]) -> tuple[Placed, ...]:
    """The strongest words, strongest first."""
    usable = (word for word in weights if word.strip() and 0 < weights[word] < math.inf)
    words = tuple(nlargest(_WORDS, usable, key=weights.__getitem__))
    return lay_out(words, tuple(weights[word] for word in words))


@lru_cache(maxsize=2048)
def lay_out(words: tuple[str, ...], weights: tuple[float, ...]) -> tuple[Placed, ...]:
    if not words:
        return ()
    from matplotlib import get_data_path  # the first page has no clouds, and does not wait
    from wordcloud import WordCloud

    # Wider than the page's own face, so that what fits here fits there.
    face = str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
    shown = map(_shortened, words[:_WORDS])
    real = {_stand_in(word) + "\u200b" * rank: word for rank, word in enumerate(shown)}
    # Beyond Cyrillic, letters have finer strokes, and run no narrower than their stand-ins.
    fine = max("".join(words)) >= "\u0530"
    scale = 0.96 if fine else 1.08
    maker = WordCloud(
        face,
        _WIDTH,
        _HEIGHT,
        margin=6 if fine else 4,
        prefer_horizontal=1,
        min_font_size=11 if fine else 9,
        max_font_size=32,
        relative_scaling=0.4,
        font_step=2,
        random_state=0,
        color_func=lambda *_, **__: "black",
    ).generate_from_frequencies(dict(zip(real, weights, strict=False)))
    found = []
    for (word, _), size, (top, left), *_ in maker.layout_:
        x0, y0, x1, _ = ImageFont.truetype(face, size).getbbox(word, anchor="lm")
        # The browser centres the whole line, where the layout knows only the ink.
        x, y = left + (x1 - x0) / 2, top - y0
        found.append(Placed(real[word], x / _WIDTH, y / _HEIGHT, scale * size / _WIDTH))
    return tuple(found)


def _shortened(word: str) -> str:
    """Short enough to fit across the cloud at the smallest size."""
    word = " ".join(word.split())
    most = 24 if _stand_in(word) == word else 16
    return word if len(word) <= most else word[: most - 1] + "…"


def _stand_in(word: str) -> str:
    """Letters that take about the same room, where the layout's font may lack the real ones."""
    return "".join(map(_stand_in_letter, word))


def _stand_in_letter(letter: str) -> str:
    if letter < "\u0530":  # Latin, Greek and Cyrillic
        return letter
    if unicodedata.category(letter) in ("Mn", "Cf"):  # these sit on another letter
        return ""
    if unicodedata.east_asian_width(letter) in "WF":
        return "@"
    # Ḝ reaches above and below the line, as vowel marks do. Some scripts, as Tamil, are broad.
    return "Ḝl" if "\u0b80" <= letter < "\u0e00" or letter >= "\u1000" else "Ḝ"
