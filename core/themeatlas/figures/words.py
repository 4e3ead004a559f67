"""Sentences on how a file's words were read."""

from themeatlas.figures import phrases
from themeatlas.text.matrix import PostWords

_COMMONEST = 15


def languages_found(text: PostWords) -> str:
    names = phrases.listed(list(text.languages), len(text.languages))
    return f"Topics leave out the little words, such as “the”, of {names}."


def commonest_words(text: PostWords) -> str:
    """The function words of a language that has no list show here, at the top."""
    words = ", ".join(text.vocabulary[:_COMMONEST].to_pylist())
    return f"The commonest words left are: {words}. Add any that say nothing to your stop words."
