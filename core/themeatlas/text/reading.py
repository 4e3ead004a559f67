"""How one file is read: its languages, compounds and phrases, learned from a sample of it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.settings import Cleaning
from themeatlas.base.strings import UNSPACED
from themeatlas.text.compounds import Pairs, find_compounds, find_phrases, find_verbs
from themeatlas.text.languages import Languages, find_languages
from themeatlas.text.sample import Rows, sample
from themeatlas.text.tokens import Tokens

_FEW, _MANY = 20_000, 200_000
"""Sample sizes. A few posts show the languages, but a pair of words must be seen several times."""
_NOTICED = 0.02
"""Compounds are sought when there are this many words in unspaced scripts for each post."""


@dataclass(frozen=True)
class Reading:
    languages: Languages
    joins: tuple[Pairs, ...]
    """Applied in turn."""
    sample: Rows
    """Before any step, as it is the function words that show a post's language."""

    def rows(self, tokens: Tokens | Rows) -> Rows:
        """A partition's posts with their pairs joined, and blanks for other languages' stop words.

        `is_content` refuses the blank, along with the English stop words and the user's own.
        """
        rows = self.languages.blanked(Rows.of(tokens))
        for pairs in self.joins:
            rows = pairs.join(rows)
        return rows

    def stems(self, words: pa.Array) -> pa.Array:
        """Each word's Snowball stem, in the language of most posts that use it."""
        from Stemmer import Stemmer  # type: ignore[import-not-found]

        codes = self.languages.codes
        spoken = np.eye(len(codes), dtype=np.float32)[self.languages.of_posts(self.sample)]
        language = np.append((self.sample.post_word().T @ spoken).argmax(axis=1), 0)
        language = language[pc.index_in(words, self.sample.spellings).fill_null(-1).to_numpy()]
        stems = words.to_numpy(zero_copy_only=False)
        for at, code in enumerate(codes):
            with suppress(KeyError):  # Snowball lacks this language, so its words stay whole
                stems[language == at] = Stemmer(code, 0).stemWords(stems[language == at])
        return pa.array(stems, pa.string())


def learn_reading(
    partitions: Sequence[Callable[[], Tokens]], counted: Sequence[np.ndarray], cleaning: Cleaning
) -> Reading:
    """`counted` says, for each partition, which of its posts to learn from."""
    few = sample(partitions, counted, _FEW)
    languages = find_languages(few)
    unspaced = few.uses()[few.matching(f"[{UNSPACED}]")].sum() >= _NOTICED * max(len(few), 1)
    finders = [find_verbs, find_compounds] if unspaced else []
    if cleaning.phrases:
        finders.append(find_phrases)
    joins: list[Pairs] = []
    if finders:
        rows = languages.blanked(sample(partitions, counted, _MANY))
        for find in finders:
            joins.append(find(rows.merged(), cleaning.stop_words))
            rows = joins[-1].join(rows)
    return Reading(languages, tuple(joins), few)
