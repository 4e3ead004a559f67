"""Grouping, Arrow strings, the thread pool and the partition store."""

import re
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from themeatlas import AtlasError
from themeatlas.base.executor import over_rows, over_spans, parallel_map
from themeatlas.base.groups import compact, gather, repeated
from themeatlas.base.partitions import Partition, fetch, scan, write_partition
from themeatlas.base.strings import matching, utf8

STRINGS = st.lists(st.text("a&;é水", max_size=5), max_size=12)


@given(st.lists(st.integers(0, 9)) | st.lists(st.integers(0, 2**62)))
def test_compacting_matches_numpy(keys):
    keys = np.array(keys, np.int64)
    np.testing.assert_equal(compact(keys), np.unique(keys, return_inverse=True))


@given(st.lists(st.integers(0, 5)))
def test_gathering_lists_the_members_of_each_group_in_order(group):
    starts, members = gather(np.array(group, np.int32), 7)
    slow = [[i for i, own in enumerate(group) if own == g] for g in range(7)]
    assert [members[a:b].tolist() for a, b in pairwise(starts)] == slow


@given(st.lists(st.sampled_from([0, 1, 2, 2**63, 2**64 - 2, 2**64 - 1]), max_size=8))
def test_repeated_keys_are_found_wherever_they_stand(keys):
    slow = [at for at, key in enumerate(keys) if keys.count(key) > 1]
    assert repeated(np.array(keys, np.uint64)).tolist() == slow


@given(STRINGS, st.integers(0, 3))
def test_the_bytes_of_sliced_strings_decode_to_them(strings, skip):
    data, starts = utf8(pa.array(strings, pa.string())[skip:])
    assert [data[a:b].tobytes().decode() for a, b in pairwise(starts)] == strings[skip:]


@given(STRINGS, st.integers(0, 3))
def test_matching_agrees_with_a_search_of_each_string(strings, skip):
    found = matching(pa.array(strings, pa.string())[skip:], "&a*;")
    assert found.tolist() == [bool(re.search("&a*;", string)) for string in strings[skip:]]


def test_parallel_work_keeps_its_order_and_passes_on_a_failure():
    assert list(parallel_map(lambda n: n * n, range(50))) == [n * n for n in range(50)]
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda n: 1 / n, range(-9, 9)))


@given(st.lists(st.integers(0, 9), max_size=20), st.integers(1, 12))
def test_spans_cover_every_row_once(lengths, step):
    for spans in (
        over_spans(range, len(lengths), step),
        over_rows(range, np.cumsum([0, *lengths]), step),
    ):
        assert [row for span in spans for row in span] == list(range(len(lengths)))


@pytest.fixture
def partitions(tmp_path):
    """Two partitions, the first of several row groups, whose one column is the post's id."""
    parts = [Partition(tmp_path / "a", "a", 0, 20_000), Partition(tmp_path / "b", "b", 20_000, 5)]
    for part in parts:
        write_partition(pa.table({"id": part.first + np.arange(part.size)}), part.path)
    return parts


@pytest.mark.parametrize("posts", [[20_004, 0, 8_192, 8_191, 20_000, 0, 19_999], []])
def test_posts_are_fetched_in_the_order_asked_for(partitions, posts):
    assert fetch(partitions, np.array(posts, int), ["id"])["id"].to_pylist() == posts


def test_a_scan_gives_a_value_for_every_post(partitions):
    assert scan(partitions, "id", lambda ids: ids.to_numpy()).tolist() == list(range(20_005))


def test_an_evicted_partition_says_what_to_do(partitions):
    partitions[0].path.unlink()
    with pytest.raises(AtlasError, match="Open the file again"):
        partitions[0].read("id")
