"""Small inputs in one line, and results as plain lists."""

import csv
import io
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
from scipy import sparse

from themeatlas.base.source import Source
from themeatlas.ingest.arrivals import as_batch
from themeatlas.ingest.batches import batch_cells
from themeatlas.ingest.layout import find_layout
from themeatlas.ingest.posts import parse_posts
from themeatlas.pipeline.alerts import Alert
from themeatlas.text.matrix import PostWords
from themeatlas.workspace import alerting, store


def csv_of(delimiter=",", **columns):
    """A CSV file with these columns. The texts are made up if there are none."""
    rows = len(next(iter(columns.values())))
    columns.setdefault("text", [f"water rising {row}" for row in range(rows)])
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerows([list(columns), *zip(*columns.values(), strict=True)])
    return file.getvalue()


def column(*values):
    return pa.chunked_array([values], pa.string())


def seconds(moment):
    """An ISO 8601 time, in UTC unless it says otherwise, as seconds since 1970."""
    parsed = datetime.fromisoformat(moment)
    return int(parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp())


def texts(corpus):
    return corpus.table(np.arange(len(corpus))).text.tolist()


def problems(corpus):
    """The first few row numbers of each kind of problem."""
    return {problem.kind: problem.examples for problem in corpus.report.problems}


def cloud(lat, lon, points=200, spread=0.02, seed=0):
    """The latitudes and longitudes of points scattered over a square."""
    north, east = np.random.default_rng(seed).uniform(-spread, spread, (2, points))
    return np.array([lat + north, (lon + east + 180) % 360 - 180], np.float32)


def post_words(rows, size):
    """Posts, each a list of word numbers below `size`."""
    words = np.array([word for row in rows for word in row], np.uint16)
    starts = np.cumsum([0, *map(len, rows)])
    posts_with = np.bincount([word for row in rows for word in set(row)], minlength=size)
    return PostWords(pa.array([f"w{word}" for word in range(size)]), posts_with, words, starts)


def random_rows(posts, size, seed=0):
    """Posts of up to 11 words, some empty, in which the first words are the commonest."""
    rng = np.random.default_rng(seed)
    return [(size * rng.random(n) ** 2).astype(int).tolist() for n in rng.integers(0, 12, posts)]


def planted_counts(topics=4, rows=120, seed=0):
    """Rows x words, where topic t owns words 10t to 10t + 9 and each row has mostly one topic."""
    rng = np.random.default_rng(seed)
    topic_word = np.kron(np.eye(topics), np.linspace(2, 1, 10))
    topic_word *= np.linspace(1.6, 1, topics)[:, None]
    row_topic = rng.dirichlet(np.full(topics, 0.1), rows)
    return sparse.csr_array(rng.poisson(5 * row_topic @ topic_word + 0.02).astype(np.float32))


def keep_alert(project, what, place="", note=None):
    """Store an alert, as the lookout would."""
    time, number = seconds("2024-05-01 12:00"), alerting.count(project) + 1
    alert = Alert("words", what, (what,), time, time, time, (0, 1), 40, 10.0, place=place)
    alert = replace(alert, id=f"a{number}", number=number)
    store.note(project, [*alerting.as_records([alert]), ("lookout", "examined", 0)])
    alerting.acknowledge(project, alert, note)


def batch_of(**columns):
    """Later posts, ready to append to a project."""
    chunk = batch_cells(csv_of(**columns).encode())
    layout = find_layout(chunk.table, Source("-"))
    return as_batch(parse_posts(chunk, layout).posts, layout.roles)
