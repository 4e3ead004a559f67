"""A real scheduler and two workers, on loopback, give exactly what this process gives."""

import json
import os
import socket
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from time import sleep

import numpy as np
import pytest
from builders import texts
from scattered import SETTINGS, scatter, shrink

import themeatlas
from benchmarks.local_cluster import local_cluster
from themeatlas import AtlasError, cli
from themeatlas.base import cache, cluster
from themeatlas.base.executor import distribute, using


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return scatter(tmp_path_factory.mktemp("scattered"))


@pytest.fixture(scope="module")
def running():
    with local_cluster(2) as started:
        yield started


@pytest.fixture
def address(running):
    return running[0]


@pytest.fixture(autouse=True)
def small(monkeypatch, tmp_path):
    monkeypatch.setenv("THEMEATLAS_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("THEMEATLAS_SCHEDULER", "")
    monkeypatch.setattr(cluster, "_SMALL", 256)
    shrink(monkeypatch)


@pytest.fixture(scope="module")
def local(files, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("THEMEATLAS_HOME", str(tmp_path_factory.mktemp("home")))
        shrink(patch)
        return results(files, None)


def results(files, scheduler):
    """The import report, the pooled matrix, the topics, their posts and the diversity curve."""
    atlas = themeatlas.fit(files, scheduler=scheduler, **SETTINGS)
    pooled = atlas.scope.pooled(atlas.settings, atlas.text, atlas.places, atlas.periods)
    curve = themeatlas.claims(atlas.corpus, scheduler=scheduler).baseline.windows
    assert min(len(pooled.values), len(atlas.topics), len(curve)) > 3
    arrays = pooled.values, pooled.words, pooled.starts, atlas.tally.topic, curve["subtopics"]
    return atlas.corpus.report, atlas.topics, [each.tolist() for each in arrays]


def tasks_done(address):
    count = cluster.connect(address).run(lambda dask_worker: dask_worker.state.executed_count)
    return np.array(list(count.values()))


def test_a_cluster_gives_the_same_results(files, address, local):
    before = tasks_done(address)
    assert results(files, address) == local
    assert min(tasks_done(address) - before) > 20
    assert not list((cache.home() / "scratch").iterdir())


def test_the_command_line_takes_a_scheduler(files, address, local, monkeypatch, capsys):
    before = tasks_done(address).sum()
    monkeypatch.setattr(sys, "argv", ["", "inspect", str(files), "--json", "--scheduler", address])
    with pytest.raises(SystemExit, match="0"):
        cli.main()
    assert json.loads(capsys.readouterr().out)["posts"] == local[0].posts
    assert tasks_done(address).sum() > before


def test_workers_read_archives_and_name_a_broken_file(address, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("a.csv", "text\nwet\n")
        archive.writestr("b.csv", "text\ndry\nwet\n")
    assert texts(themeatlas.load(tmp_path / "all.zip", scheduler=address)) == ["wet", "dry"]
    (tmp_path / "c.json").write_text('[{"text"')
    with pytest.raises(AtlasError, match=r"c\.json: The JSON is broken"):
        themeatlas.load(tmp_path / "all.zip", tmp_path / "c.json", scheduler=address)


def test_a_worker_with_other_code_is_refused(address, monkeypatch):
    monkeypatch.setattr(cache, "code_digest", lambda: "another release")
    with using(address), pytest.raises(AtlasError, match="lacks this version"):
        list(distribute(abs, [1, 2]))


def test_a_worker_that_cannot_see_the_workspace_is_refused(address, monkeypatch):
    monkeypatch.setattr(Path, "write_bytes", lambda *_: 0)  # as if written on another machine
    with using(address), pytest.raises(AtlasError, match="cannot read the workspace"):
        list(distribute(abs, [1, 2]))


def test_an_address_where_no_scheduler_listens_is_refused(files, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(AtlasError, match="No Dask scheduler answers"):
            themeatlas.load(files, scheduler=f"127.0.0.1:{port}")


def test_a_worker_killed_midway_changes_nothing(files, running, local, monkeypatch):
    """This is last, as it uses up the workers."""
    address, workers = running
    client, (victim, other) = cluster.connect(address), workers
    before = tasks_done(address).sum()
    with ThreadPoolExecutor() as threads:
        found = threads.submit(results, files, address)
        while tasks_done(address).sum() < before + 10 or not client.processing()[victim]:
            assert not found.done()
            sleep(0.01)
        workers[victim].kill()
        assert found.result() == local

    workers[other].kill()
    monkeypatch.setattr(cluster, "IDLE_SECONDS", 1)
    with using(address), pytest.raises(AtlasError, match="has no workers"):
        list(distribute(partial(os.getenv, "HOME"), ["a", "b"]))
