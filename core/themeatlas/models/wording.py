"""The words that a topic is shown with, and its label."""

import numpy as np
from scipy import sparse

from themeatlas.base.strings import is_unspaced, joined
from themeatlas.models.topics import Topics
from themeatlas.text.matrix import PostWords

SHOWN_WORDS = 15
_LEAST_WORDS = 10
_LABEL_WORDS = 3
_PHRASE = 0.3
"""Two words are a phrase when this part of the stronger one's uses stand beside the other."""
_COMPOUND = 0.5
"""With no space between them they read as one word, so they must keep closer."""


def filled_out(topics: Topics, topic_word: sparse.csr_array, posts_with: np.ndarray) -> Topics:
    """Give a topic with few words more, from those that its posts use most tellingly.

    `topic_word` counts the voices of each topic's posts. The added words weigh the least. If
    even those make fewer than ten, the commonest words of all make up the number.
    """
    words, weights = topics.words.copy(), topics.weights.copy()
    for topic in np.flatnonzero(weights[:, SHOWN_WORDS - 1] == 0):
        own = np.count_nonzero(weights[topic])
        entries = slice(*topic_word.indptr[topic : topic + 2])
        used, voices = topic_word.indices[entries], topic_word.data[entries]
        lift = voices / voices.sum() * posts_with.sum() / posts_with[used]
        ranked = used[np.argsort(-(voices - 0.9) * np.log(lift), kind="stable")]
        added = ranked[~np.isin(ranked, words[topic, :own])][: SHOWN_WORDS - own]
        if (missing := _LEAST_WORDS - own - len(added)) > 0:
            commonest = np.arange(min(_LEAST_WORDS, len(posts_with)))
            unused = np.setdiff1d(commonest, [*words[topic, :own], *added])
            added = np.append(added, unused[:missing])
        words[topic, own : own + len(added)] = added
        least = min(weights[topic, own - 1], weights[topic, 0] / 5)
        weights[topic, own : own + len(added)] = least * 0.9 ** np.arange(1, len(added) + 1)
    return Topics(words, weights / weights.sum(axis=1, keepdims=True), topics.block)


def terms(words: np.ndarray, posts: slice, text: PostWords) -> list[str]:
    """A topic's first words, with those that its posts keep side by side joined: "no power"."""
    top = words[:SHOWN_WORDS]
    rank = np.full(len(text.vocabulary) + 1, len(top))
    rank[top] = np.arange(len(top))
    # A -1, which ranks as any other word does, parts each post from the next.
    starts = text.starts[posts.start : posts.stop + 1]
    said = rank[np.insert(text.words[starts[0] : starts[-1]].astype(int), starts - starts[0], -1)]
    follows = np.zeros((len(top) + 1, len(top) + 1))
    np.add.at(follows, (said[:-1], said[1:]), 1)
    uses, follows = follows.sum(axis=1), follows[:-1, :-1] * (1 - np.eye(len(top)))
    spelled, free = text.vocabulary.take(top).to_pylist(), np.ones(len(top), bool)
    found: list[str] = []
    for word in range(len(top)):
        if free[word] and (uses[word] or not found):  # a label is made of what its posts say
            beside = np.maximum(follows[word], follows[:, word]) * free
            other, pair = int(beside.argmax()), [word]
            part = _COMPOUND if is_unspaced(spelled[word]) else _PHRASE
            if beside[other] >= max(3, part * uses[word]):
                pair = [word, other] if follows[word, other] == beside[other] else [other, word]
            free[pair] = False
            found.append(joined(spelled[each] for each in pair))
    return found


def labels(topic_terms: list[list[str]]) -> list[str]:
    """Each topic's first few terms that are not forms of one another; more if two would match."""
    found: list[str] = []
    for offered in topic_terms:
        distinct: list[str] = []
        for term in offered:
            if not any(_related(a, b) for a in term.split() for b in " ".join(distinct).split()):
                distinct.append(term)
        longer = (
            ", ".join(distinct[:n]) for n in range(_LABEL_WORDS, len(distinct) + _LABEL_WORDS)
        )
        fallback = f"{', '.join(distinct[:_LABEL_WORDS])} ({len(found) + 1})"
        found.append(next((label for label in longer if label not in found), fallback))
    return found


def _related(word: str, other: str) -> bool:
    short, long = sorted((word, other), key=len)
    if is_unspaced(short):
        return short in long
    return (len(short) > 3 and short in long) or (len(short) > 4 and short[:5] == long[:5])
