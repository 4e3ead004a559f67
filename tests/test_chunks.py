"""Posts cut at the places and dates that they mention."""

import numpy as np
import pandas as pd
import pytest
from builders import csv_of

from themeatlas.base.progress import silent
from themeatlas.base.settings import Cleaning, Filter
from themeatlas.geo.sphere import distance_km
from themeatlas.pipeline.chunking import chunks_of, word_starts
from themeatlas.pipeline.stages import Scope

POSTED = {"time": ["2015-07-08T10:00:00Z"], "lat": [51.51], "lon": [7.47]}  # a Wednesday
POINTS = {
    "here": (51.51, 7.47),
    "Berlin": (52.52, 13.41),
    "Cologne": (50.93, 6.95),
    "Hamburg": (53.55, 9.99),
    "Munich": (48.14, 11.58),
    "Paris": (48.85, 2.35),
    "Hoboken": (40.74, -74.03),
}
BERLIN = (
    "The weather was nice in Berlin last Sunday, ",
    "but next day at home in Cologne it was cloudy.",
)
CASES = [
    [(BERLIN[0], "Berlin", "07-05"), (BERLIN[1], "Cologne", "07-06")],
    [("Nothing to report, and no rain.", "here", "07-08")],
    [("Floods in Hamburg, and more to come", "Hamburg", "07-08")],
    [("The cellar flooded yesterday", "here", "07-07")],
    [("Dry in Berlin. ", "Berlin", "07-08"), ("Yesterday, hail fell in Munich", "Munich", "07-07")],
    [("Hail on Monday ", "here", "07-06"), ("and sun the day after", "here", "07-07")],
    [
        ("🌧 Storms in Paris today; ", "Paris", "07-08"),
        ("they will be in Cologne tomorrow", "Cologne", "07-09"),
    ],
    [
        ("We were in Hamburg on 2 July, ", "Hamburg", "07-02"),
        ("in Berlin two days later ", "Berlin", "07-04"),
        ("and in Munich the next morning.", "Munich", "07-05"),
    ],
    [("Trains from Berlin ", "Berlin", "07-08"), ("to Hamburg stop on Friday", "Hamburg", "07-10")],
    [("Rain in Berlin &amp; more rain in Berlin", "Berlin", "07-08")],
    [("No power in Hoboken, New Jersey since Monday, July 6", "Hoboken", "07-06")],
    [("Hot in Munich\n", "Munich", "07-08"), ("Cold in Hamburg last night", "Hamburg", "07-07")],
]


@pytest.mark.parametrize("expected", CASES, ids=lambda case: case[0][0][:20])
def test_each_chunk_has_its_text_its_place_and_its_date(load, expected):
    text = "".join(piece for piece, _, _ in expected)
    chunks = chunks_of(load(csv_of(text=[text], **POSTED)), np.arange(1), silent)[0]
    pieces, places, days = zip(*expected, strict=True)
    assert tuple(text[a:b] for a, b in zip(chunks.start, chunks.end, strict=True)) == pieces
    assert tuple(pd.to_datetime(chunks.time, unit="s").strftime("%m-%d")) == days
    lat, lon = np.array([POINTS[place] for place in places]).T
    assert distance_km(chunks.lat, chunks.lon, lat, lon).max() < 10
    assert chunks.place_name.is_valid().to_pylist() == [place != "here" for place in places]


@pytest.mark.parametrize("cleaning", [Cleaning(), Cleaning(stem=True, phrases=True)])
def test_a_posts_words_are_shared_out_among_its_chunks(load, cleaning):
    texts = ["storm", "Flooooded #roads in Berlin, floods of rain in Munich", "flood road flooded"]
    corpus = load(csv_of(text=texts))
    scope = Scope.of(corpus, Filter())
    text = scope.words(cleaning)
    starts = word_starts(*chunks_of(corpus, scope.posts, silent), text, text.words, text.starts)
    assert np.diff(starts).tolist() == [1, 3, 3, 3]
