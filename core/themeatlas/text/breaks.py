"""Word breaks in scripts that are written without spaces, from ICU's dictionaries."""

import re
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.strings import UNSPACED, confirmed, utf8

BREAK = "\x1f"
"""Parts two words, but does not end an account's name as a space would."""

_RUN = f"([{UNSPACED}]{{2,}})"


def with_breaks(texts: pa.Array) -> pa.Array:
    """The texts with a `BREAK` between any two words that touch."""
    data, starts = utf8(texts)
    # These scripts take three bytes or more, as do curly quotes (E2) and emoji (F0 9F).
    lead = np.flatnonzero(data[starts[0] : starts[-1]] >= 0xE0) + starts[0]
    emoji = (data[lead] == 0xF0) & (data[lead + 1] == 0x9F)
    chosen = confirmed(texts, lead[(data[lead] != 0xE2) & ~emoji], _RUN)
    if not chosen.any():
        return texts
    split = list(map(re.compile(_RUN).split, texts.filter(chosen).to_pylist()))
    broken = _broken({run for pieces in split for run in pieces[1::2]})
    for pieces in split:
        pieces[1::2] = map(broken.__getitem__, pieces[1::2])
    return pc.replace_with_mask(texts, chosen, pa.array(map("".join, split), pa.string()))


def word_edges(text: str) -> set[int]:
    """The offsets at which a word may start or end."""
    from icu4py.breakers import WordBreaker

    return set(accumulate(map(len, WordBreaker(text, "")), initial=0))


def _broken(runs: set[str]) -> dict[str, str]:
    """One call for all the runs, as making a breaker costs more than using it."""
    from icu4py.breakers import WordBreaker

    lines = BREAK.join(WordBreaker("\n".join(runs), "")).split(f"{BREAK}\n{BREAK}")
    return dict(zip(runs, lines, strict=True))
