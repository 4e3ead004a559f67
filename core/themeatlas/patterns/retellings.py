"""Reports that pass on another's words, with a few added or one mistyped."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

OWN_WORDS = 10
"""Two people may both write "we are trapped please help". A longer text is one report."""
_ADDED = 5
_COMPARED = 50


def retellings(texts: Sequence[str]) -> np.ndarray:
    """For each text, the position of the one that it retells, or its own.

    Likeness is not enough: two calls for help may differ only in the street. So a retelling must
    keep every word, and add no number.
    """
    words = [set(text.split()) - {"and"} for text in texts]  # "&" is no token
    holders = Counter(word for each in words for word in each)
    told = np.arange(len(texts))
    by_rare_word: dict[str, list[int]] = defaultdict(list)
    for at in sorted(range(len(texts)), key=lambda at: len(words[at])):
        if len(words[at]) < OWN_WORDS:
            continue
        earlier = {old for word in words[at] for old in by_rare_word[word][-_COMPARED:]}
        told[at] = min((old for old in earlier if _retells(words[at], words[old])), default=at)
        if told[at] == at:
            for word in sorted(words[at], key=lambda word: (holders[word], word))[:2]:
                by_rare_word[word].append(at)
    return told


def _retells(new: set[str], old: set[str]) -> bool:
    lost, added = old - new, new - old
    if len(lost) > 1 or len(added) > _ADDED or not all(map(str.isalpha, lost | added)):
        return False
    return all(len(word) > 4 and get_close_matches(word, added, 1, 0.85) for word in lost)
