"""Terms are found in tokens just as a plain reading of the words would find them."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from themeatlas import AtlasError
from themeatlas.patterns.categories import TAXONOMY
from themeatlas.patterns.lexicon import GAP, Lexicon, phrases_of
from themeatlas.patterns.purposes import SEEDS
from themeatlas.patterns.urgency import SIGNS
from themeatlas.text.terms import term_lists
from themeatlas.text.tokens import tokenize

WORDS = st.sampled_from(["car", "cars", "cart", "in", "water", "wat"])
POSTS = st.lists(st.lists(WORDS, max_size=9), min_size=1, max_size=5)
SLOT = st.lists(WORDS | WORDS.map("{}*".format), min_size=1, max_size=2)
TERM = st.lists(st.tuples(st.booleans(), SLOT), min_size=1, max_size=3)


def lexicon(*partitions):
    return Lexicon.of([tokenize(pa.array(texts, pa.string())) for texts in partitions])


def ends(words, slots, at, negated=()):
    """Where these slots can end, if the first is the word `at`."""
    (_, options), *rest = slots
    if not any(
        words[at].startswith(o[:-1]) if o.endswith("*") else words[at] == o for o in options
    ):
        return set()
    if not rest:
        return {at}
    nexts = range(at + 1, min(at + 2 + GAP * rest[0][0], len(words)))
    nexts = [n for n in nexts if n == at + 1 or n not in negated]
    return {end for n in nexts for end in ends(words, rest, n, negated)}


def holds(words, term, negations):
    starts = range(len(words))
    negated = {end + 1 for slots in negations for at in starts for end in ends(words, slots, at)}
    return any(ends(words, term, at, negated) for at in starts if at not in negated)


def typed(slots):
    return " ".join(
        "... " * (gap and at > 0) + "/".join(options) for at, (gap, options) in enumerate(slots)
    )


@given(POSTS, POSTS, st.lists(TERM, max_size=4), st.lists(TERM, max_size=2))
def test_the_kernels_find_what_their_plain_twin_finds(first, second, terms, negations):
    known = lexicon(*([" ".join(post) for post in part] for part in (first, second)))
    found = known.find(list(map(typed, terms)), list(map(typed, negations)))
    assert sorted(zip(*found, strict=True)) == [
        (post, term)
        for post, words in enumerate(first + second)
        for term, slots in enumerate(terms)
        if holds(words, slots, negations)
    ]


def test_a_negated_word_is_found_only_with_its_negation():
    known = lexicon(["the dam has not failed", "it has not", "failed"])
    post, term = known.find(["failed", "dam ... failed", "dam ... not failed"], ["has not"])
    assert (post.tolist(), term.tolist()) == ([0, 2], [2, 0])


def test_some_posts_can_be_searched_alone():
    some = lexicon(["car", "in water"], ["cart"], ["car in water", "water"]).take(np.array([1, 3]))
    assert [each.tolist() for each in some.find(["in water", "car"])] == [[0, 1, 1], [0, 1, 0]]


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("decombres", "Sous les DÉCOMBRES"),
        ("sos", "#SOS"),
        ("can't get-out/escape", "we cant get out"),
        ("we're trapped", "We’re trapped!"),
        ("生き埋め", "父が生き埋めです"),
        ("altinda*", "enkaz altındayız"),
    ],
)
def test_case_accents_and_marks_make_no_difference(term, text):
    assert lexicon(["nothing here", text]).find([term])[0].tolist() == [1]


def test_a_term_with_no_word_in_it_finds_nothing():
    assert lexicon(["a * b ... c"]).find(["*", "...", "", "/"])[0].tolist() == []


def test_terms_that_multiply_without_end_are_refused():
    with pytest.raises(AtlasError, match="Use fewer"):
        phrases_of(["a-b/c-d/e-f " * 30])


@pytest.mark.parametrize("path", [SEEDS, SIGNS, TAXONOMY], ids=lambda path: path.name)
def test_every_built_in_term_can_be_said_and_edited(path):
    terms = [term for terms in term_lists(path).values() for term in terms]
    assert all(phrases_of(terms))
    assert not [term for term in terms if "," in term]
