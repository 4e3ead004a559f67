"""Questions, denials and hearsay, told by their wording."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.patterns.lexicon import Lexicon
from themeatlas.rumors.stream import Stance
from themeatlas.text.terms import Terms
from themeatlas.text.tokens import tokenize

CUES = Path(__file__).with_suffix(".toml")
_ASKED = r"[^.!,;:?。！，；：？/\n]*[?？]"
_STEM_LETTERS = 4


def read_cues(lexicon: Lexicon, texts: Callable[[np.ndarray], pa.Array], cues: Terms) -> np.ndarray:
    """Two columns: each post's `Stance`, and whether it is hearsay.

    "Is it fake?" only asks, and "Is it true? No, a hoax" denies. Tokens keep no question marks, so
    the few posts with a cue are read again without their questions.
    """
    found = np.zeros((lexicon.firsts[-1], 2), np.int8)
    lists = {name: cues[name] for name in ("question", "asked", "denial", "not_denial", "hearsay")}
    posts, counts = lexicon.count(lists)
    question, asked, denial, not_denial, hearsay = counts.T
    found[posts, 1] = hearsay > 0
    found[posts[question > 0], 0] = Stance.QUESTION

    unclear = (asked > 0) | (denial > not_denial)
    stated = tokenize(pc.replace_substring_regex(texts(posts[unclear]), _ASKED, " "))
    rows, kept = Lexicon.of([stated]).count(lists)
    left = np.zeros_like(counts[unclear])
    left[rows] = kept
    _, still_asked, still_denial, still_not, _ = left.T
    asks = (asked + denial)[unclear] > still_asked + still_denial
    found[posts[unclear][asks], 0] = Stance.QUESTION
    found[posts[unclear][still_denial > still_not], 0] = Stance.DENIAL
    return found


def negations(words: Sequence[str], cues: Terms) -> str:
    """A term for a negation before any of a claim's words: "the dam has not broken"."""
    stems = [word[:_STEM_LETTERS] + "*" * (len(word) >= _STEM_LETTERS) for word in words]
    negation = ["-".join(term.split()) for term in cues["negation"]]
    return f"{'/'.join(negation)} {'/'.join(stems)}" if stems and negation else ""
