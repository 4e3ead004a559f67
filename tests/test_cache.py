"""Results are computed once, stored whole or not at all, and evicted oldest first."""

import os
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pytest
from builders import csv_of, texts

import themeatlas
from themeatlas import Cancelled
from themeatlas.base import cache
from themeatlas.base.mapped import mapped
from themeatlas.ingest.rejects import rejected_rows


@dataclass(frozen=True)
class Inner:
    numbers: np.ndarray


@dataclass(frozen=True)
class Result:
    inner: Inner
    words: pa.Array
    names: tuple[str, ...]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("THEMEATLAS_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def entries(home):
    return sorted(folder.name for folder in (home / "cache").iterdir())


def test_a_result_is_computed_once_and_comes_back_equal_and_read_only():
    cache.cached(
        "stage", "key", Result, lambda: Result(Inner(np.arange(3)), pa.array(["é"]), ("a",))
    )
    again = cache.cached("stage", "key", Result, lambda: pytest.fail("computed twice"))
    assert (again.inner.numbers.tolist(), again.words.to_pylist()) == ([0, 1, 2], ["é"])
    assert (again.names, again.inner.numbers.flags.writeable) == (("a",), False)


def test_objects_are_never_pickled():
    with pytest.raises(ValueError, match="allow_pickle"):
        cache.cached("stage", "key", Inner, lambda: Inner(np.array([{}])))


def test_keys_tell_inputs_apart():
    inputs = [("ab", "c"), ("a", "bc"), (1,), ("1",), ("ab", "c")]
    keys = [cache.digest(*each) for each in inputs]
    assert list(map(keys.index, keys)) == [0, 1, 2, 3, 0]


def test_when_two_jobs_write_one_result_the_first_to_finish_stands():
    def slower(folder):
        cache.entry("stage", "key", lambda other: (other / "by").write_text("faster"))
        (folder / "by").write_text("slower")

    assert (cache.entry("stage", "key", slower) / "by").read_text() == "faster"


def test_a_cancelled_import_leaves_nothing_behind(load, home):
    def cancel(doing, fraction):
        if fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        load(csv_of(user=["ann"]), progress=cancel)
    assert entries(home) == []


@pytest.mark.parametrize(("room", "left"), [(300, "abc"), (250, "bc"), (0, "c")])
def test_the_oldest_entries_are_evicted_but_never_one_in_use(home, room, left):
    folders = [cache.entry("s", key, lambda f: (f / "x").write_bytes(bytes(100))) for key in "abc"]
    for used, folder in enumerate(folders[:2]):
        os.utime(folder, (used, used))
    cache.trim(room)
    assert entries(home) == [f"s-{key}" for key in left]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_only_its_owner_may_open_the_workspace(home):
    assert (cache.home(), home.stat().st_mode & 0o777) == (home, 0o700)


def test_a_file_is_known_by_its_content_and_not_its_name(load, tmp_path):
    first = load("text\nwater rising\n")
    renamed = themeatlas.load(first.source.path.rename(tmp_path / "other.csv"))
    assert renamed.imported.partitions == first.imported.partitions
    assert texts(load("text\nwater rinsed\n")) == ["water rinsed"]


def test_the_rows_left_out_do_not_give_away_the_name_that_a_file_had_before(load, tmp_path):
    first = load("id,text\n1,water rising\n2,\n")
    renamed = themeatlas.load(first.source.path.rename(tmp_path / "other.csv"))
    assert rejected_rows(renamed.imported.partitions).values.tolist() == [[3, "No text", "2", ""]]


@pytest.mark.parametrize(
    "array", [np.arange(6.0).reshape(2, 3).T, np.empty(0, "u2"), np.array(True)]
)
def test_a_stored_array_is_mapped_without_parsing_python(array, tmp_path, monkeypatch):
    np.save(path := tmp_path / "array.npy", array)
    with monkeypatch.context() as patch:
        patch.delattr("ast.literal_eval")
        found = mapped(path)
    assert (found.tolist(), found.dtype) == (array.tolist(), array.dtype)
