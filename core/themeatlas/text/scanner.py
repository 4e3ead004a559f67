"""The compiled loop that cuts UTF-8 text into words, and numbers each distinct one."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.executor import inline_kernel, kernel
from themeatlas.base.machine import eight_bytes, prefetch, trailing_zeros
from themeatlas.base.strings import UNSPACED
from themeatlas.text.breaks import BREAK

OPENING_WORDS = 8
"""A repost may be cut short. It is matched to its original by this many words."""

_GAP, _LETTER, _UNSPACED = 0, 1, 2
_PLANES = 0x32400  # no letter lies beyond
_SEED, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)  # FNV-1a
_STIR = np.uint64(0x9E3779B97F4A7C15)
_ONE, _ONES = np.uint64(1), np.uint64(0x0101010101010101)
_TOPS, _CASE = _ONES * np.uint64(0x80), _ONES * np.uint64(0x20)
_HASH, _AT, _DOT, _COLON, _SLASH, _DASH, _SPACE, _QUOTE = b"#@.:/- '"
_CURLY_QUOTE, _BREAK = ord("’"), ord(BREAK)
_JOINER = 0x200D  # shapes the letters of a word in Indic scripts, but also joins emoji


@cache
def letter_table() -> np.ndarray:
    """What each code point is to a word. Scripts without spaces never join a word of another."""
    points = np.arange(_PLANES, dtype="<u4")
    points[0xD800:0xE000] = _SPACE
    text = points.tobytes().decode("utf-32-le").encode()
    starts = np.flatnonzero(np.frombuffer(text + b" ", np.uint8) & 0xC0 != 0x80).astype(np.int32)
    characters = pa.StringArray.from_buffers(_PLANES, pa.py_buffer(starts), pa.py_buffer(text))
    letters = pc.match_substring_regex(characters, r"[\pL\p{Mn}\p{Mc}\p{Nd}_\x{200C}]")
    table = letters.to_numpy(zero_copy_only=False).astype(np.uint8)
    table[0xFE00:0xFE10] = _GAP  # marks that only style an emoji
    for first, last in zip(UNSPACED[::3], UNSPACED[2::3], strict=True):
        table[ord(first) : ord(last) + 1] *= _UNSPACED
    return table


@kernel
def scan(
    data: np.ndarray, starts: np.ndarray, letters: np.ndarray, bits: int
) -> tuple[np.ndarray, ...]:
    """Cut each text into words, leaving out links, e-mail addresses and mentions.

    Returns the words' numbers and where each text's begin; the distinct words' bytes, with ASCII
    in lower case, and where each begins; and for each text a fingerprint of all its words, one of
    its opening words, and whether it is marked as a repost. The 2**bits slots must hold twice
    the distinct words: if they do not, there are fewer word starts than texts.

    `data` must go on for eight bytes after the last text.
    """
    texts, size = len(starts) - 1, starts[-1] - starts[0]
    words, word_starts = np.empty(size + 1, np.int32), np.zeros(texts + 1, np.int32)
    spelled, spelled_starts = np.empty(size + 1, np.uint8), np.zeros(2 ** (bits - 1) + 1, np.int32)
    whole, opening = np.zeros(texts, np.uint64), np.zeros(texts, np.uint64)
    repost = np.zeros(texts, np.bool_)
    slots = np.zeros((2**bits, 2), np.uint64)  # a word's 64-bit hash stands for the word
    found = np.empty((np.diff(starts).max() + 1 if texts else 0, 3), np.int64)
    count = distinct = 0

    for text in range(texts):
        # All of a text's words are found before any is looked up, so the look-ups never wait.
        length, repost[text] = _find_words(data, starts[text], starts[text + 1], letters, found)
        fingerprint = _SEED
        for i in range(length):
            key = _hash(data, found[i, 0], found[i, 1])
            fingerprint = _stir(fingerprint ^ key)
            if i + 1 == OPENING_WORDS:
                opening[text] = fingerprint
            found[i, 0] -= found[i, 2]  # a hashtag is spelled with its "#"
            found[i, 2] = key = (key + np.uint64(found[i, 2])) << _ONE | _ONE
            prefetch(slots, 2 * np.int64(key >> np.uint64(64 - bits)))
        for i in range(length):
            key = np.uint64(found[i, 2])
            slot = key >> np.uint64(64 - bits)
            while slots[slot, 0] != key and slots[slot, 0] != 0:
                slot = (slot + _ONE) & np.uint64(len(slots) - 1)
            if slots[slot, 0] == 0:
                if distinct + 1 == len(spelled_starts):
                    return words, word_starts[:0], spelled, spelled_starts, whole, opening, repost
                tail, first = spelled_starts[distinct], found[i, 0]
                for step in range(found[i, 1] - first):
                    spelled[tail + step] = _lower(data[first + step])
                slots[slot, 0], slots[slot, 1] = key, distinct
                distinct += 1
                spelled_starts[distinct] = tail + found[i, 1] - first
            words[count + i] = slots[slot, 1]
        count += length
        word_starts[text + 1], whole[text] = count, fingerprint
    spelled_starts = spelled_starts[: distinct + 1]
    spelled = spelled[: spelled_starts[-1]]
    return words[:count], word_starts, spelled, spelled_starts, whole, opening, repost


@kernel
def hash_names(data: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each name, blind to ASCII case, "@" and spaces; zero for a blank one."""
    hashes = np.zeros(len(starts) - 1, np.uint64)
    for name in range(len(hashes)):
        key = _SEED
        for byte in data[starts[name] : starts[name + 1]]:
            if byte > _SPACE and byte != _AT:
                key = (key ^ np.uint64(_lower(byte))) * _PRIME
        hashes[name] = key ^ _SEED
    return hashes


@inline_kernel
def _find_words(
    data: np.ndarray, start: int, stop: int, letters: np.ndarray, found: np.ndarray
) -> tuple[int, bool]:
    """Fill rows of `found` with each word's start, end and whether it is a hashtag.

    Returns how many there are, and whether the text is marked as a repost.
    """
    at, end = np.int64(start), np.int64(stop)
    count, tagged, repost = 0, False, False
    while at < end:
        point, width = _decode(data, at)
        kind = letters[np.uint32(min(point, _PLANES - 1))]
        if kind == _GAP:
            tagged = point == _HASH
            at = _skip_name(data, at + 1, end, letters) if point == _AT else at + width
            continue
        first, at = at, _word_end(data, at, end, letters, kind)
        hashtag, tagged = tagged, False
        spaced = data[np.uint32(at)] == _SPACE
        beyond = at if spaced or at + 1 >= end else _skip_address(data, first, at, end)
        if beyond > at:
            at = beyond
        elif _may_be_credit(data, first, at) and _is_credit(data, first, at, end, count == 0):
            repost |= count == 0 and at - first == 2
        else:
            found[count, 0], found[count, 1], found[count, 2] = first, at, hashtag
            count += 1
            at += spaced
    return count, repost


@inline_kernel
def _word_end(data: np.ndarray, first: int, end: int, letters: np.ndarray, kind: int) -> int:
    """ "Don't" is one word, "Sandy's" ends at the apostrophe, and "l'eau" is two words."""
    at = first
    while at < end:
        if kind == _LETTER:  # up to eight ASCII letters at a step
            eight = eight_bytes(data, at)
            at += trailing_zeros(~_between(eight | _CASE, ord("a"), ord("z")) & _TOPS) >> 3
            if at >= end or data[np.uint32(at)] == _SPACE:
                break
        point, width = _decode(data, at)
        if letters[np.uint32(min(point, _PLANES - 1))] != kind and point != _JOINER:
            quoted = point in (_QUOTE, _CURLY_QUOTE) and first + 1 < at < end - width
            if (
                not quoted
                or _lower(data[at - 1]) != ord("n")
                or _lower(data[at + width]) != ord("t")
            ):
                break
        at += width
    return min(at, end)


@inline_kernel
def _hash(data: np.ndarray, first: int, end: int) -> np.uint64:
    """64 bits for a word, blind to ASCII case."""
    key = _SEED
    while True:
        eight = eight_bytes(data, first) & ~np.uint64(0) >> np.uint64(8 * max(8 - end + first, 0))
        key = _stir(key ^ (eight | _between(eight, ord("A"), ord("Z")) >> np.uint64(2)))
        first += 8
        if first >= end:
            return key * _STIR


@inline_kernel
def _between(eight: np.uint64, low: int, high: int) -> np.uint64:
    """The top bit of each of eight bytes that is an ASCII character from `low` to `high`."""
    seven = eight & ~_TOPS
    above = seven + _ONES * np.uint64(127 - high)
    return (seven + _ONES * np.uint64(128 - low)) & ~above & ~eight & _TOPS


@inline_kernel
def _stir(bits: np.uint64) -> np.uint64:
    bits *= _STIR
    return bits ^ bits >> np.uint64(29)


@inline_kernel
def _may_be_credit(data: np.ndarray, first: int, end: int) -> bool:
    """A quick test that most words fail: short, and starting with r, m or v."""
    letter = data[np.uint32(first)] | 32
    return (end - first <= 3) & ((letter == ord("r")) | (letter == ord("m")) | (letter == ord("v")))


@inline_kernel
def _decode(data: np.ndarray, at: int) -> tuple[np.int64, int]:
    """The code point that starts here, and its length in bytes."""
    point = np.int64(data[np.uint32(at)])
    if point < 0x80:
        return point, 1
    width = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
    point &= 0xFF >> (width + 1)
    for step in range(1, width):
        point = point << 6 | data[at + step] & 0x3F
    return point, width


@inline_kernel
def _lower(byte: int) -> int:
    return byte + 32 * (ord("A") <= byte <= ord("Z"))


@inline_kernel
def _skip_name(data: np.ndarray, at: int, end: int, letters: np.ndarray) -> int:
    """Past an account's name, which may have dots and dashes inside it."""
    first, script = at, _GAP
    while at < end:
        point, width = _decode(data, at)
        kind = letters[min(point, _PLANES - 1)]
        script = script or kind
        joins = point in (_DOT, _DASH) and first < at < end - 1 and data[at + 1] > _SPACE
        if not joins and point != _BREAK and (kind == _GAP or kind != script):
            break
        at += width
    return at


@inline_kernel
def _skip_address(data: np.ndarray, first: int, at: int, end: int) -> int:
    """Past the link or e-mail address that the word `data[first:at]` begins, if it begins one."""
    if data[at] not in (_COLON, _DOT, _AT):
        return at
    stop, dotted, path = at, False, False
    while stop < end and stop < at + 2048 and _SPACE < data[stop] < 0x7F:
        lettered = ord("a") <= _lower(data[stop - 1]) <= ord("z")
        path |= data[stop] == _SLASH and lettered and dotted
        dotted |= data[stop] == _DOT and stop + 1 < end and data[stop + 1] >= ord("a")
        stop += 1
    if data[at] == _COLON:
        return stop if stop > at + 2 and data[at + 1] == data[at + 2] == _SLASH else at
    if data[at] == _AT:
        return stop if dotted else at
    return stop if path or _spells(data, first, at, b"www") else at


@inline_kernel
def _is_credit(data: np.ndarray, first: int, at: int, end: int, leading: bool) -> bool:
    """Whether this word only passes a text on: "RT", "MT @name", "re:" or "via @name"."""
    if _spells(data, first, at, b"rt"):
        return True
    if _spells(data, first, at, b"re"):
        return leading and at < end and data[at] == _COLON
    named = at + 1 < end and data[at + 1] == _AT
    return named and (_spells(data, first, at, b"mt") or _spells(data, first, at, b"via"))


@inline_kernel
def _spells(data: np.ndarray, first: int, at: int, word: bytes) -> bool:
    same = at - first == len(word)
    for step in range(len(word)):
        same = same and _lower(data[first + step]) == word[step]
    return same
