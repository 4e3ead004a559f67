"""Terms are found in tokens just as a plain reading of the words would find them."""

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


def opens_with(words, slots, skip):
    if not slots:
        return True
    (_, options), *rest = slots
    return any(
        any(word.startswith(o[:-1]) if o.endswith("*") else word == o for o in options)
        and opens_with(words[at + 1 :], rest, GAP * bool(rest and rest[0][0]))
        for at, word in enumerate(words[: skip + 1])
    )


def typed(slots):
    return " ".join(
        "... " * (gap and at > 0) + "/".join(options) for at, (gap, options) in enumerate(slots)
    )


@given(POSTS, POSTS, st.lists(TERM, max_size=4))
def test_the_kernel_finds_what_its_plain_twin_finds(first, second, terms):
    known = lexicon(*([" ".join(post) for post in part] for part in (first, second)))
    assert sorted(zip(*known.find(list(map(typed, terms))), strict=True)) == [
        (post, term)
        for post, words in enumerate(first + second)
        for term, slots in enumerate(terms)
        if opens_with(words, slots, len(words))
    ]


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
