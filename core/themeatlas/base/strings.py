"""Arrow strings as the bytes that they are."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai and Lao, Burmese, Khmer
    "\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"  # kana
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # Han
)
"""The scripts that put no spaces between words, as the inside of a pattern's brackets."""


def utf8(strings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of an array of strings, and where each string starts, without a copy."""
    _, offsets, data = strings.buffers()
    starts = np.frombuffer(offsets, np.int32, len(strings) + 1, 4 * strings.offset)
    return np.frombuffer(data or b"", np.uint8), starts


def matching(strings: pa.Array, pattern: str) -> np.ndarray:
    """Which strings hold a pattern. It must begin with a plain ASCII character, a rare one."""
    data, starts = utf8(strings)
    found = np.flatnonzero(data[starts[0] : starts[-1]] == ord(pattern[0])) + starts[0]
    return confirmed(strings, found, pattern)


def confirmed(strings: pa.Array, clues: np.ndarray, pattern: str) -> np.ndarray:
    """Which strings hold a pattern, if only those may whose bytes lie at these positions."""
    holds = np.zeros(len(strings), bool)
    if len(clues):
        holds[np.searchsorted(utf8(strings)[1], clues, "right") - 1] = True
        holds[holds] = np.asarray(pc.match_substring_regex(strings.filter(holds), pattern))
    return holds


def is_unspaced(word: str) -> bool:
    return bool(re.match(f"[{UNSPACED}]", word))


def joined(words: Iterable[str]) -> str:
    """Words as they are written: with spaces, but for those of scripts that have none."""
    return re.sub(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])", "", " ".join(words))


def numbered(names: Iterable[str]) -> list[str]:
    """The names, all different: the second "Hill" becomes "Hill (2)"."""
    found, uses = dict[str, None](), Counter[str]()
    for base in names:
        name = base
        while name in found:
            uses[base] += 1
            name = f"{base} ({uses[base] + 1})"
        found[name] = None
    return list(found)


def any_phrase(phrases: Iterable[str]) -> str:
    """A pattern for typed phrases, in any letter case. "Rain" matches "raining" but not "train"."""
    return "(?i)" + "|".join(map(_phrase, phrases))


def _phrase(phrase: str) -> str:
    """Scripts without spaces match anywhere."""
    start = r"(?:^|[^\p{Latin}\pN])" if re.match(r"[0-9A-Za-zÀ-ɏ]", phrase) else ""
    words = ("".join(rf"\x{{{ord(letter):x}}}" for letter in word) for word in phrase.split())
    return start + r"\s+".join(words)
