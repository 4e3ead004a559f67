"""The prospective scan, and how its sightings become alerts."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from themeatlas.patterns import bursts
from themeatlas.patterns.bursts import Recent, cells_at, find_bursts
from themeatlas.pipeline.alerts import Alert, Sighting, merged

HOUR, DAY = 3600, 86_400


def recent(seed, posts=500):
    """Three days of posts in three cells. Term 0 bursts in one of them near the end."""
    rng = np.random.default_rng(seed)
    time = np.sort(rng.integers(0, 3 * DAY, posts)) + 10**9
    cell, holds = rng.integers(-1, 3, posts), rng.random((posts, 4)) < [0.01, 0.02, 0.1, 0.3]
    holds[-60:, 0] |= cell[-60:] == 1
    return Recent(sparse.csr_array(holds), time, rng.integers(0, 150, posts), [cell])


def plain_scan(posts, bar):
    """Every cylinder of every use, counted one post at a time."""
    holds, time, found = posts.terms.toarray(), posts.time, {}
    rows = np.arange(len(time))

    def counted(term, among, window):
        heard, flags = {}, np.zeros(len(time), bool)
        for row in np.flatnonzero(holds[:, term] & among):
            flags[row] = time[row] - heard.get(posts.voice[row], 0) >= window
            heard[posts.voice[row]] = time[row]
        return flags

    for tiling, cell in ((-1, 0 * rows), (0, posts.cells[0])):
        for window in bursts.WINDOWS:
            for term in range(holds.shape[1]):
                overall = counted(term, rows >= 0, window)
                local = {each: counted(term, cell == each, window) for each in {*cell} - {-1}}
                for row in np.flatnonzero(np.any(list(local.values()), axis=0)):
                    here, uses = cell == cell[row], local[cell[row]]
                    before = time <= time[row] - window
                    inside, past = here & ~before & (rows <= row), max(before.sum(), 200)
                    rate = (overall[before].sum() + 0.1 * (past - before.sum())) / past
                    likes = [(uses[before & here].sum(), (before & here).sum())]
                    if window < DAY:
                        ago = time[row] - time - DAY * np.arange(1, 8)[:, None]
                        then = ((ago > -HOUR) & (ago <= window + HOUR)).any(axis=0)
                        likes.append((overall[then].sum(), then.sum()))
                    rate = max(rate, *((hits + 50 * rate) / (n + 50) for hits, n in likes))
                    voices = uses[inside].sum()
                    score = bursts.contrast(voices - 1, inside.sum() - 1, rate, past)
                    if voices >= 3 and score >= bar:
                        found[row, term, tiling, window] = voices, inside.sum(), score
    return found


def scan(posts, bar, first=0):
    bars = sparse.csr_array(posts.terms.toarray() * (np.arange(len(posts)) >= first)[:, None] * bar)
    found = find_bursts(posts, bars).set_index(["row", "term", "tiling", "window"])
    return dict(zip(found.index, found[["voices", "posts", "score"]].to_numpy(), strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_the_scan_equals_a_plain_count_of_every_cylinder(seed):
    found, twin = scan(recent(seed), 2.0), plain_scan(recent(seed), 2.0)
    assert found.keys() == twin.keys()
    assert all(np.allclose(found[key], twin[key]) for key in twin)
    assert max(twin, key=lambda key: twin[key][2])[1:3] == (0, 0)


def test_later_posts_and_batching_change_no_sighting():
    whole, end = recent(0), 480
    early = Recent(whole.terms[:end], whole.time[:end], whole.voice[:end], [whole.cells[0][:end]])
    parts = scan(early, 2.0) | scan(whole, 2.0, first=end)
    assert {key: tuple(value) for key, value in parts.items()} == {
        key: tuple(value) for key, value in scan(whole, 2.0).items()
    }


def test_one_voice_repeating_itself_is_no_burst():
    posts = recent(0)
    posts.voice[-60:] = 7
    assert any(term == 0 for _, term, *_ in scan(recent(0), 8.0))
    assert not any(term == 0 for _, term, *_ in scan(posts, 8.0))


def test_cells_cross_the_date_line_and_leave_out_vague_posts():
    lat, lon = np.array([-17.0, -17.0, -17.0, np.nan]), np.array([179.999, -179.999, 179.999, 0])
    fine, *_, coarse = cells_at(lat, lon, np.array([0, 0, 50, 0]))
    assert fine[0] == fine[1] >= 0 and fine[2:].tolist() == [-1, -1]
    assert coarse[0] == coarse[2]


def seen(word, hour=0, company=(), **facts):
    time = 10**9 + hour * HOUR
    alert = Alert("words", word, (word,), time, time, time, (hour,), 10, 0.1, 15, 40.0, -74.0, 2)
    return Sighting(replace(alert, **facts), [frozenset([word, *company])] * 5)


def test_a_burst_that_is_seen_again_updates_its_alert():
    (first,) = merged([], [seen("smoke")])
    (again,) = merged([first], [seen("smoke", 2, voices=50, score=90)])
    assert (again.id, again.raised, again.voices, again.posts) == (
        first.id,
        first.raised,
        50,
        (0, 2),
    )
    assert merged([again], [seen("smoke", 2, voices=50, score=90)]) == []


def test_the_same_word_far_away_or_days_later_is_news():
    alerts = merged([], [seen("smoke"), seen("smoke", 1, lat=45.0), seen("smoke", 72)])
    assert [alert.number for alert in alerts] == [1, 2, 3]


def test_words_in_the_same_posts_make_one_alert_and_other_words_their_own():
    sightings = seen("smoke"), seen("flames", 1, ["smoke"]), seen("boil", 2, ["water"])
    assert [alert.terms for alert in merged([], sightings)] == [("smoke", "flames"), ("boil",)]


def test_a_strong_new_turn_is_not_hidden_in_an_old_alert():
    sightings = seen("power"), seen("restored", 20, ["power"], score=40)
    assert [alert.what for alert in merged([], sightings)] == ["power", "restored"]
