"""The Posts page and the ways onto it, run by Streamlit without a browser."""

import re

import pytest
from streamlit.runtime.scriptrunner import get_script_run_ctx
from test_pages import MARKUP, ROWS, TEXTS, UNUSUAL, posts_file, tab  # noqa: F401 (a fixture)

import themeatlas
from themeatlas.figures import listings
from themeatlas.pipeline.facets import Facet
from themeatlas.pipeline.query import Query
from themeatlas.pipeline.search import Index, Matches

CALL = "We are trapped in the attic, please help"
VIEWS = (
    {"search_view": "posts", "search_picture": "map"},
    {"search_view": "posts", "search_picture": "tf", "search_by": {"place", "period"}},
    {"search_view": "authors"},
    {"search_view": "urgent"},
    {"search_view": "lists", "lists_view": "categories"},
)


@pytest.fixture
def opened(tab):  # noqa: F811
    """Open a file. Its `ready` draws a page once that page's background work is done."""

    def opened(content=None):
        each = tab(content or posts_file(text=[CALL, f"RT @a: {CALL}", *TEXTS[2:]]))

        def ready(page=None, **choices):
            each.show(page, **choices)
            for job in each.desk.studies.values():
                job.wait()
            return each.show()

        each.ready = ready
        return each

    return opened


@pytest.mark.parametrize("kind", ["text alone", "place names alone", "one instant"])
def test_every_view_of_an_unusual_file_shows_results(opened, kind):
    page = opened(UNUSUAL[kind])
    first, _, authors, urgent, _ = (page.ready("posts", **view) for view in VIEWS)
    assert "240 posts." in first
    assert ("no authors" if kind == "text alone" else "Leading voices") in authors
    assert "does not show that all is well" in urgent


def test_who_is_asking_for_help_is_one_click_from_the_overview(opened):
    page = opened()
    page.ready("overview")
    page.click("Who is asking for help, and where?")
    words = page.ready("posts")
    assert "1 post and 1 repeat. Most in" in words
    assert CALL in words


def test_a_topic_opens_onto_its_posts(opened):
    page = opened()
    page.ready("topics", topics_view="one")
    page.click("Search these posts")
    assert f"{page.desk.atlas.notable[0].posts} posts." in page.ready("posts")


def test_a_given_set_of_posts_shows_under_its_title_until_the_search_is_widened(opened):
    page = opened()
    page.ready("posts", search_view="urgent")
    page.click("Repeats")
    words = page.ready("posts")
    assert "An urgent report and its repeats" in words
    assert "2 posts." in words
    page.click("Search all posts")
    assert "239 posts and 1 repeat." in page.ready()


def test_words_and_facets_narrow_the_list_and_clear_widens_it(opened):
    page = opened()
    page.ready("posts")
    assert "1 post and" in page.set("multiselect", "Purpose", ["asking"])
    assert page.widget("multiselect", "Purpose").options[0] == "Asking for help (1)"
    assert "No post matches" in page.set("text_input", "Search words", "river")
    assert "239 posts" in page.click("Clear")


def test_a_very_large_corpus_is_searched_in_the_background(opened, monkeypatch):
    def settled(**choices):
        return [page.ready("posts", **choices) for _ in range(2)][-1]  # the index, then the search

    page = opened()
    views = {"search_view": "posts", "query": Query(purpose="asking")}, {"search_view": "authors"}
    prompt = [settled(**view) for view in views]
    monkeypatch.setattr("pages.ui.searching._PROMPT_POSTS", 0)
    assert [settled(**view) for view in views] == prompt


def test_only_the_job_reads_the_matches_and_a_new_view_does_not_search_again(opened, monkeypatch):
    page, readers = opened(), []
    page.ready("posts")

    def spy(kind, name):
        def noted(*given):
            readers.append((name, get_script_run_ctx(suppress_warning=True)))
            return real(*given)

        real = getattr(kind, name)
        monkeypatch.setattr(kind, name, noted)

    for name in "__len__", "first", "sample", "words", "authors", "described":
        spy(Matches, name)
    spy(Facet, "counts")
    spy(Index, "search")
    for view in {"search_order": "earliest"}, {"search_picture": "tf"}, {"search_view": "authors"}:
        assert "239 posts" in page.ready(**view)
    assert {"first", "words", "authors"} <= {name for name, _ in readers}
    assert [name for name, run in readers if run or name == "search"] == []


def test_the_list_turns_its_pages_in_the_chosen_order(opened):
    shown = listings.posts(
        found := themeatlas.search(opened().desk.atlas),
        listings.Layout("earliest", "map", "place", "period"),
    )
    texts = found.table(60, "earliest")["text"].tolist()
    for rows in slice(0, 30), slice(30, 60):
        assert re.findall('dir="auto">(.*?)<', shown.page(rows)) == texts[rows]


def test_a_handled_report_leaves_the_overview_and_can_be_reopened(opened):
    page = opened()
    assert "1 urgent report" in page.ready("overview")
    assert "0 urgent reports, 1 handled" in page.click("Mark handled")
    assert CALL in page.ready("posts", search_view="urgent", urgent_list="handled")
    page.click("Reopen")
    assert page.desk.records("handled") == {}


def test_a_filter_that_hides_every_urgent_report_does_not_deny_that_there_are_any(opened):
    page = opened()
    page.desk.narrow(keywords="warehouse")
    for words in page.ready("overview"), page.ready("posts", search_view="urgent"):
        assert "The filter hides 1 urgent report" in words
        assert "No post holds" not in words


def test_edited_terms_change_what_is_urgent_until_they_are_taken_back(opened):
    page = opened()
    page.ready("posts", search_view="lists")
    page.set("text_area", "Terms", "gate7x\ngate9x")
    assert "3 urgent reports" in page.ready("overview")
    page.ready("posts")
    page.click("Back to the built-in list")
    assert "1 urgent report" in page.ready("overview")


def test_markup_from_a_file_stays_text(opened):
    marked = {
        "text": [f"{MARKUP} {text} people trapped" for text in TEXTS],
        "place": [f"{MARKUP} north", f"{MARKUP} south"] * 120,
        "author": [f"{MARKUP}{row}" for row in ROWS],
    }
    page = opened(posts_file("lat", "lon", **marked))
    for view in VIEWS[:4]:
        assert MARKUP in page.ready("posts", query=Query(posts=[0, 1], title=MARKUP), **view)
        for element in page.app.main:
            if element.type == "html":
                assert "<img" not in element.proto.body
            elif element.type not in ("multiselect", "dataframe"):
                assert "leak" not in str(getattr(element, "proto", ""))


def test_posts_are_listed_with_their_own_words_for_where_they_are(opened):
    doors = [f"{number} Mill Lane" for number in ROWS]
    page = opened(posts_file(text=[CALL, *TEXTS[1:]], location=doors))
    assert "Mill Lane" in page.ready("posts", search_view="posts")
    assert "0 Mill Lane (" in page.ready(search_view="urgent")


def test_posts_with_no_location_are_told_from_those_in_no_place(opened):
    near = [40 + number % 9 / 100 for number in ROWS[3:]]
    page = opened(posts_file(lat=["", "", -60, *near], lon=["", "", 100, *[-74] * len(near)]))
    assert "With no location: 2. Too vague or remote for a place: 1." in page.ready("posts")
