"""Texts become words. The compiled scanner must match a slow one made of patterns."""

import re
import unicodedata
from itertools import pairwise

import pyarrow as pa
import pytest
from builders import column
from hypothesis import given, settings
from hypothesis import strategies as st
from icu4py.breakers import WordBreaker

from themeatlas.text.scanner import OPENING_WORDS
from themeatlas.text.tokens import author_hashes, tokenize, words_of


def scanned(texts):
    tokens = tokenize(pa.array(texts, pa.string()))
    words = tokens.spellings.take(tokens.words).to_pylist()
    return [words[a:b] for a, b in pairwise(tokens.starts)], tokens


# The twin knows the letters of the pieces below: those of spaced scripts, and the others.
LETTER, UNSPACED = "[0-9A-Za-z_éÉд\u0301𝐚]", "[水がน]"
JOINER = r"(?<!@)[.-](?=[^\x00- ])"
MENTION = "|".join(f"@{kind}(?:{kind}|{JOINER})*" for kind in (LETTER, UNSPACED))
WORD = f"{LETTER}(?:{LETTER}|(?<={LETTER}[nN])['’](?=[tT]))*|{UNSPACED}+"


def slow_scan(text):
    """A text's words, and whether it is marked as a repost."""
    words, repost, at = [], False, 0
    while found := re.compile(f"{MENTION}|(#?)({WORD})").search(text, at):
        at = found.end()
        if not found[2]:
            continue
        word, rest = found[2].lower(), text[at:]
        tail = re.match("[!-~]*", rest)[0]
        dotted = re.search(r"\.[^\x00-`]", rest[: len(tail) + 1])
        link = tail.startswith("://") or (tail[:1] == "@" and dotted)
        if tail[:1] == "." and len(rest) > 1:
            link = word == "www" or re.search(r"\.(?=[a-~]).*[A-Za-z]/", tail)
        if link:
            at += len(tail)
        elif (
            word == "rt"
            or (word == "re" and not words and rest[:1] == ":")
            or (word in ("mt", "via") and re.match(r"[\x00-\x7f]@", rest))
        ):
            repost |= not words and word != "via"
        elif re.match(UNSPACED, word):
            first, *others = list(WordBreaker(word, ""))
            words += [found[1] + first, *others]
        else:
            words.append(found[1] + re.sub("['’]", "", unicodedata.normalize("NFKC", word).lower()))
    return words, repost


PIECES = [
    *"aZnNtT7_éÉд\u0301𝐚水がน🌊’'#@.:/-,!\n\xa0",
    *[" "] * 6,
    *["RT", "rt ", "MT @", "via @", "re:", "www", "http://", "t.co/", ".com", "don't", "Flooding"],
    "unpronounceableness",
]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=24).map("".join), max_size=8)


@settings(max_examples=300)
@given(TEXTS)
def test_the_scanner_matches_its_slow_twin(texts):
    words, tokens = scanned(texts)
    assert list(zip(words, tokens.repost, strict=True)) == list(map(slow_scan, texts))


@given(st.lists(st.lists(st.sampled_from(["wet", "WET", "#wet", "dry"]), max_size=3), max_size=12))
def test_fingerprints_are_equal_just_when_the_words_are(posts):
    prints = scanned([", ".join(post) for post in posts])[1].fingerprint.tolist()
    plain = [" ".join(post).lower().replace("#", "") for post in posts]
    assert list(map(prints.index, prints)) == list(map(plain.index, plain))


def test_the_opening_covers_the_first_words_of_a_long_post():
    start = "word " * (OPENING_WORDS - 1)
    short, one, same, other = scanned([start + end for end in ("", "a b", "a c", "b")])[1].opening
    assert short == 0 != one == same != other


def test_the_table_of_words_grows_when_it_is_full():
    words = [f"w{number}" for number in range(5_000)]
    assert scanned([" ".join(words)])[0] == [words]


def test_a_slice_of_a_column_gives_only_its_own_words():
    tokens = tokenize(pa.array(["before#", "inside", "after"]).slice(1, 1))
    assert tokens.spellings.to_pylist() == ["inside"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Water RISING, fast!", "water rising fast"),
        ("see https://t.co/Ab1 or www.town.org or bit.ly/x now", "see or or now"),
        ("@ann.town.social and bo@town.org help", "and help"),
        ("gas &amp; water &amp;lt;3 caf&eacute;", "gas water 3 café"),
        ("Don't won’t Sandy's l'eau", "dont wont sandy s l eau"),
        ("CAFÉ cafe\u0301 Ｆｉｒｅ", "café café fire"),
        ("Наводнение बाढ़ فيضان", "наводнение बाढ़ فيضان"),
        ("地震help", "地震 help"),
        ("ｺｽﾓ石油の爆発。", "コスモ 石油 の 爆発"),
        ("北京地震了//@小明的朋友:没有水", "北京 地震 了 没有 水"),
        ("น้ำท่วมบ้าน", "น้ำ ท่วม บ้าน"),
        ("पानी नहीं है। क्\u200dया", "पानी नहीं है क्या"),
        ("زِلْزَال، قـــوي؟", "زلزال قوي"),
        ("İzmir 👩\u200d🚒", "izmir"),
        ("flood🌊warning⚠️now", "flood warning now"),
        ("no\xa0power.Send help", "no power send help"),
        ("Mt Hope via ferry", "mt hope via ferry"),
        ("", ""),
    ],
)
def test_words_are_cut_and_folded(text, words):
    assert words_of(text) == words.split()


def test_a_hashtag_keeps_its_mark():
    assert scanned(["#Sandy sandy # sandy"])[0] == [["#sandy", "sandy", "sandy"]]


def test_a_mark_at_the_end_of_a_link_makes_no_hashtag():
    assert scanned(["http://t.co/#été", "été"])[0] == [["été"], ["été"]]


@given(st.lists(st.text("aAb@ é", max_size=4), max_size=12))
def test_authors_are_equal_whatever_their_case_spaces_and_at_signs(names):
    hashes = [0, *author_hashes(column(*names)).tolist()]
    plain = ["", *(re.sub("[@ ]", "", name).lower() for name in names)]
    assert list(map(hashes.index, hashes)) == list(map(plain.index, plain))
