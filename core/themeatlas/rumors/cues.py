"""Questions, denials and hearsay, told by their wording."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.strings import any_phrase
from themeatlas.rumors.stream import Stance
from themeatlas.text.terms import Terms, term_lists

_STEM_LETTERS = 4


def cue_lists(own: Terms | None = None) -> dict[str, tuple[str, ...]]:
    return term_lists(Path(__file__).with_name("cues.toml"), own)


def read_cues(texts: pa.ChunkedArray, cues: Terms) -> np.ndarray:
    """Two columns: each text's `Stance`, and whether it is hearsay. "Is it fake?" only asks."""
    found = np.zeros((len(texts), 2), np.int8)
    cued = _holds(texts, _pattern([*cues["question"], *cues["denial"], *cues["hearsay"]]))
    texts = pc.replace_substring_regex(texts.filter(cued), _pattern(cues["not_denial"]), " ")
    asked_denial = rf"(?:{_pattern(cues['denial'])})[^.!,;:。！，/]{{0,12}}[?？]"
    asks = _holds(texts, f"{_pattern(cues['question'])}|{asked_denial}")
    # A question that is answered in the same breath is a denial: "Is it true? No, it is a hoax."
    unasked = pc.replace_substring_regex(texts, f"{asked_denial}|{_pattern(cues['question'])}", " ")
    denies = _holds(unasked, _pattern(cues["denial"]))
    found[cued, 0] = np.select([denies, asks], [Stance.DENIAL, Stance.QUESTION], Stance.CLAIM)
    found[cued, 1] = _holds(texts, _pattern(cues["hearsay"]))
    return found


def negates(texts: pa.Array, claim: str, words: Sequence[str], cues: Terms) -> np.ndarray:
    """Which texts put a negation before one of a claim's words, where the claim has none."""
    stems = [re.escape(word[:_STEM_LETTERS]) for word in words if len(word) >= _STEM_LETTERS - 1]
    negated = rf"(?:{_pattern(cues['negation'])})\s+(?:\pL+\s+)?(?:{'|'.join(stems)})"
    if not stems or _holds(pa.array([claim]), negated)[0]:
        return np.zeros(len(texts), bool)
    return _holds(texts, negated)


def _pattern(cues: Sequence[str]) -> str:
    """People type an apostrophe straight, curled or not at all. No cues match nothing."""
    spelled = {re.sub("['’]", mark, cue) for cue in cues for mark in ("'", "’", "")} - {""}
    return any_phrase(sorted(spelled, key=lambda cue: (-len(cue), cue))) if spelled else r"\z."


def _holds(texts: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)
