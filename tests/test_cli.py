"""The `themeatlas` command."""

import json
import os
import subprocess
import sys

import pytest
from planted import FLOOD, day, fortnight, written

from themeatlas import cli

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return written(fortnight(), tmp_path_factory.mktemp("cli"))


@pytest.fixture
def run(monkeypatch, capsys):
    """The exit status (a refusal's is its message), and what was printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["themeatlas", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code, capsys.readouterr().out

    return run


@pytest.fixture
def topics(run, file):
    def topics(*options):
        status, printed = run("topics", file, "--json", *options)
        assert status == 0
        return json.loads(printed)["topics"]

    return topics


def test_inspect_counts_the_rows_and_names_the_columns(run, file):
    report = json.loads(run("inspect", file, "--json")[1])
    assert [report[name] for name in ("rows", "posts", "located", "dated")] == [4_530] * 4
    assert report["start"] == fortnight().time.min().isoformat()
    assert report["columns"]["author"] == "author"
    assert "posts    4,530" in run("inspect", file)[1]


def test_json_gives_each_topic_with_its_evidence(topics):
    found = topics()
    for topic in found:
        assert {*topic} >= {"id", "label", "posts", "kind", "p_value", "deviation", "hotspots"}
        assert len(topic["words"]) >= 10
    (hotspot,) = next(topic for topic in found if topic["words"][0] in FLOOD)["hotspots"]
    assert (hotspot["place"], hotspot["start"]) == ("Pittsburgh", day(5).isoformat())


def test_leaving_out_hotspots_changes_no_topic(topics):
    evidence = "kind", "p_value", "deviation", "hotspots"
    bare = [{k: v for k, v in topic.items() if k not in evidence} for topic in topics()]
    assert topics("--no-hotspots") == bare


def test_a_new_process_with_an_empty_cache_gives_the_same_result(topics, file, tmp_path):
    command = [sys.executable, "-m", "themeatlas"]
    done = subprocess.run(
        [*command, "topics", file, "--json"],
        env=os.environ | {"THEMEATLAS_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert json.loads(done.stdout)["topics"] == topics()
    assert all(line.endswith("...") for line in done.stderr.splitlines()), "progress only"


def test_the_printed_list_starts_with_events_and_says_where_and_when(run, file):
    lines = run("topics", file)[1].splitlines()
    assert lines[0] == "posts.csv · 4,530 posts · 3–16 Jun 2024 · times in America/New_York"
    assert lines[3] == "Events"
    assert any(line.strip().startswith("Near Pittsburgh · 8 Jun") for line in lines[4:8])


@pytest.mark.parametrize(
    "scope",
    [
        ("--where", "city=Boston"),
        ("--near", 42.36, -71.06, 50),
        ("--keyword", "ferry,moon"),
        ("--first-day", "2024-06-11"),
    ],
)
def test_a_scope_leaves_out_what_lies_beyond_it(topics, scope):
    assert not any("flood" in topic["words"] for topic in topics("--no-hotspots", *scope))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--places", "grid:0"), "from 1 to 256"),
        (("--places", "column:county"), "county"),
        (("--places", "hashtag"), "No post has a hashtag"),
        (("--period", "daily"), "6h, 1d"),
        (("--period", "1m"), "Use a longer period"),
        (("--topics", "0"), "from 1 to 500"),
        (("--model", "bert"), "nmf, lda, lsa"),
        (("--hotspot-test", "none"), "voices, paper"),
        (("--where", "city"), "COLUMN=VALUE"),
        (("--keyword", "zebra"), "No posts pass"),
        (("--text", "body"), "body"),
        (("--timezone", "Mars"), "not a time zone"),
    ],
)
def test_a_bad_option_exits_with_one_line_that_says_what_to_do(run, file, options, message):
    status, printed = run("topics", file, "--json", *options)
    assert message in status
    assert "\n" not in status
    assert printed == ""


@pytest.mark.parametrize("command", ["topics", "inspect"])
def test_a_missing_file_is_named(run, tmp_path, command):
    assert "absent.csv" in run(command, tmp_path / "absent.csv")[0]


def test_an_empty_source_to_watch_is_refused(run):
    assert "Name a folder" in run("watch", "")[0]


def test_search_prints_the_matches_and_counts_them(run, file):
    status, printed = run("search", file, "--words", FLOOD[0], "--limit", 3, "--json")
    found = json.loads(printed)
    assert (status, len(found["posts"])) == (0, 3)
    assert all(FLOOD[0] in post["text"] for post in found["posts"])
    assert sum(found["counts"]["period"].values()) == found["matches"] > 3
    assert "There is no purpose 'x'" in run("search", file, "--purpose", "x")[0]


def test_the_command_starts_without_the_drawing_libraries():
    script = (
        "import sys, themeatlas.cli; print({'plotly', 'matplotlib', 'pydeck'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
