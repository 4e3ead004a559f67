"""Each partition's words, cached before any vocabulary is chosen."""

import html
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base import cache
from themeatlas.base.strings import matching, utf8
from themeatlas.text.breaks import with_breaks
from themeatlas.text.scanner import hash_names, letter_table, scan

_ENTITY = r"&(?:amp;)*(#?[0-9A-Za-z]{1,31};)"
_SLACK = " " * 8
"""The scanner reads this far past the last text."""
# Apostrophes, joiners, the dot that a Turkish İ leaves, and Arabic's optional vowels and stretching
_UNWRITTEN = re.compile("['’\u200d\u064b-\u0652\u0670\u0640]|(?<=i)\u0307")


@dataclass(frozen=True)
class Tokens:
    """Post p is `spellings[words[starts[p] : starts[p + 1]]]`. A hashtag keeps its "#"."""

    words: np.ndarray
    starts: np.ndarray
    spellings: pa.Array
    fingerprint: np.ndarray
    """Equal for posts with the same words in the same order."""
    opening: np.ndarray
    """The fingerprint of a post's first words; zero for a short post."""
    repost: np.ndarray
    """Whether the post is marked as a repost."""


def partition_tokens(digest: str, texts: Callable[[], pa.ChunkedArray]) -> Tokens:
    """A partition's tokens. Its texts are asked for only if those are not in the cache."""
    return cache.cached("tokens", digest, Tokens, lambda: tokenize(*texts().chunks))


def tokenize(*pieces: pa.Array) -> Tokens:
    """The texts of all these arrays, one after another."""
    texts = pa.concat_arrays([*pieces, pa.array([_SLACK])])
    texts = with_breaks(_rewrite(texts, matching(texts, _ENTITY), unescape))
    bits = min(max(texts.nbytes // 64, 64).bit_length(), 18)
    data, offsets = utf8(texts)
    while not len((scanned := scan(data, offsets[:-1], letter_table(), bits))[1]):
        bits += 2
    words, starts, spelled, spelled_starts, *marks = scanned
    buffers = pa.py_buffer(spelled_starts), pa.py_buffer(spelled)
    spellings = pa.StringArray.from_buffers(len(spelled_starts) - 1, *buffers)
    # The scanner lowers ASCII; the rest is folded here, once for each distinct word.
    foreign = ~pc.string_is_ascii(spellings).to_numpy(zero_copy_only=False)
    spellings = _rewrite(spellings, foreign | matching(spellings, "'"), fold)
    return Tokens(words, starts, spellings, *marks)


def words_of(text: str) -> list[str]:
    """The words of one text, spelled as they are in posts."""
    tokens = tokenize(pa.array([text], pa.string()))
    return [word.lstrip("#") for word in tokens.spellings.take(tokens.words).to_pylist()]


def unescape(text: str) -> str:
    """Text with its HTML entities turned back into characters, even if escaped twice."""
    return re.sub(_ENTITY, lambda entity: html.unescape(f"&{entity[1]}"), text)


def author_hashes(names: pa.ChunkedArray) -> np.ndarray:
    """Equal for the same account, and zero where there is none."""
    return hash_names(*utf8(names.combine_chunks()))


def fold(word: str) -> str:
    """One spelling for the ways in which a word may be typed."""
    folded = _UNWRITTEN.sub("", unicodedata.normalize("NFKC", word).lower())
    # NFKC takes apart a Thai and a Lao vowel that everyone types whole.
    return folded.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")


def _rewrite(strings: pa.Array, chosen: np.ndarray, change: Callable[[str], str]) -> pa.Array:
    if not chosen.any():
        return strings
    changed = pa.array(map(change, strings.filter(chosen).to_pylist()), pa.string())
    return pc.replace_with_mask(strings, chosen, changed)
