"""Stop words by language, compounds, phrases and stems, as they reach the vocabulary."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_vocabulary import read_words

import themeatlas
from themeatlas.base.strings import joined
from themeatlas.figures import clouds
from themeatlas.figures.findings import where_and_when
from themeatlas.figures.words import commonest_words, languages_found
from themeatlas.models.wording import labels
from themeatlas.text.compounds import Pairs
from themeatlas.text.sample import Rows, sample
from themeatlas.text.tokens import tokenize

ENGLISH = ["The men die in the war", "We need help and there is no water in the house"]
OTHERS = {
    "German": (
        "Die Brücke war gesperrt und wir sind seit gestern ohne Strom, aber das ist nicht alles",
        "brücke gesperrt gestern ohne strom",
    ),
    "Spanish": (
        "Estamos sin agua en la casa desde que el río se desbordó por las lluvias y los vientos",
        "sin agua casa río desbordó lluvias vientos",
    ),
    "French": (
        "Nous sommes sans eau dans la ville et les routes qui vont au port sont coupées",
        "sans eau ville routes port coupées",
    ),
    "Haitian Creole": (
        "Tanpri nou bezwen dlo ak manje pou tout moun ki nan lari paske kay yo te kraze",
        "bezwen dlo manje moun lari kay kraze",
    ),
    "Hindi": (
        "गांव में बाढ़ का पानी घर तक है और यह सड़क पर भी था। इस पुल से मदद",
        "गांव बाढ़ पानी घर सड़क पुल मदद",
    ),
    "Arabic": (
        "هذا زلزال في المدينة، وقد كان على الجسر حريق من الغاز بعد أن سقط مع البرج التي هناك",
        "زلزال المدينة الجسر حريق الغاز سقط البرج",
    ),
}


@pytest.fixture
def words_in(tmp_path_factory):
    def words_in(*partitions, **cleaning):
        return read_words(tmp_path_factory.mktemp("words"), partitions, **cleaning)

    return words_in


def rows(text):
    words = text.vocabulary.take(text.words).to_pylist()
    return [" ".join(words[a:b]) for a, b in pairwise(text.starts)]


@pytest.mark.parametrize("language", OTHERS)
def test_each_post_of_a_mixed_file_loses_only_its_own_function_words(words_in, language):
    post, content = OTHERS[language]
    text = words_in([post] * 9, ENGLISH * 2)
    assert text.languages == (language, "English")
    assert rows(text)[-5:-2] == [content, "men die war", "need help no water house"]


def test_a_post_that_holds_its_own_translation_loses_both_sets(words_in):
    post, content = OTHERS["Haitian Creole"]
    text = words_in([f"{post} {ENGLISH[1]}"] * 2)
    assert rows(text)[0] == f"{content} need help no water house"


def test_a_short_post_loses_what_the_rest_showed_to_be_function_words(words_in):
    text = words_in([*ENGLISH * 9, *[OTHERS["Spanish"][0]] * 4, "el río"])
    assert rows(text)[-1] == "río"


def test_foreign_names_do_not_make_a_file_foreign(words_in):
    text = words_in([*ENGLISH, "Los Angeles, Las Vegas, El Paso, Des Moines"] * 2)
    assert text.languages == ("English",)
    assert rows(text)[2].startswith("los angeles las vegas el paso des")


def test_a_language_with_no_list_keeps_its_words_and_the_user_is_shown_them(words_in):
    text = words_in(["mae dŵr yn y tŷ", "mae llifogydd yn y dref", "mae hi"])
    assert "of English." in languages_found(text)
    assert "are: mae, yn, " in commonest_words(text)


JAPANESE = ["浦安で液状化です", "道路の液状化がひどい", "液状化で水が出た", "雨と水"]


def test_pieces_that_the_posts_keep_together_are_joined_across_partitions(words_in):
    found = rows(words_in(JAPANESE[:2], JAPANESE[2:]))
    assert all("液状化" in row.split() for row in found[:3])
    assert found[3] == "雨 水"


def test_a_compound_can_be_a_stop_word(words_in):
    assert "液状" not in "".join(rows(words_in(JAPANESE, stop_words=("液状化",))))


def test_a_japanese_verb_keeps_its_ending_and_a_noun_loses_its_particle(words_in):
    assert rows(words_in(["塀が倒れています", "木も倒れている"])) == ["塀 倒れ", "木 倒れ"]


def test_chinese_and_thai_particles_go(words_in):
    assert rows(words_in(["我们的水和电", "น้ำท่วมที่บ้านครับ"])) == ["水 电", "น้ำ ท่วม บ้าน"]


def test_stems_are_shown_by_their_commonest_form(words_in):
    posts = ["evacuation floods", "evacuation flooding", "evacuate flooding"]
    assert rows(words_in(posts)) == posts
    assert rows(words_in(posts, stem=True)) == ["evacuation flooding"] * 3
    assert rows(words_in(posts, stem=True, stop_words=("floods",))) == ["evacuation"] * 3


def test_each_word_is_stemmed_in_its_own_language(words_in):
    posts = [f"{OTHERS['Spanish'][0]} {word}" for word in ("inundada", "inundada", "inundados")]
    creole, content = OTHERS["Haitian Creole"]
    found = rows(words_in(posts, [creole] * 2, [f"{ENGLISH[1]} needed"] * 9, stem=True))
    assert found[2].endswith(" inundada")
    assert found[3] == content
    assert found[-1].split()[0] == found[-1].split()[-1]


def test_phrases_join_only_words_that_touch(words_in):
    posts = [f"storm surge w{n} cats and dogs x{n} tide" for n in range(6)]
    text = words_in(posts, ["big storm"], phrases=True)
    assert {word for word in text.vocabulary.to_pylist() if " " in word} == {"storm surge"}
    assert rows(text)[-1] == "big storm"


def slow_join(row, pairs):
    rank = [pairs.index(pair) if pair in pairs else len(pairs) for pair in pairwise(row)]
    rank = [len(pairs), *rank, len(pairs), len(pairs)]
    out, at = [], 0
    while at < len(row):
        size = 1 + (rank[at] > rank[at + 1] <= rank[at + 2])
        out.append(" ".join(row[at : at + size]))
        at += size
    return out


LETTER = st.sampled_from("abcd")


@given(
    st.lists(st.lists(LETTER, max_size=6), min_size=1, max_size=5),
    st.lists(st.tuples(LETTER, LETTER).filter(lambda pair: pair[0] != pair[1]), unique=True),
)
def test_joining_matches_its_slow_twin(posts, pairs):
    sides = (pa.array([pair[side] for pair in pairs], pa.string()) for side in (0, 1))
    got = Pairs(*sides).join(Rows.of(tokenize(pa.array(map(" ".join, posts), pa.string()))))
    words = got.spellings.take(got.words).to_pylist()
    assert [words[a:b] for a, b in pairwise(got.starts)] == [slow_join(p, pairs) for p in posts]


def test_a_sample_holds_only_counted_posts_and_no_more_than_asked():
    tokens = tokenize(pa.array(["kept #kept", "left"] * 50))
    drawn = sample([lambda: tokens] * 20, [np.arange(100) % 2 == 0] * 20, 70)
    assert (len(drawn), drawn.spellings.to_pylist(), len(drawn.words)) == (70, ["kept"], 140)


def test_labels_have_no_spaces_or_repeats_in_unspaced_scripts():
    assert (joined(["津波", "警報"]), joined(["au", "携帯"])) == ("津波警報", "au 携帯")
    assert labels([["横揺れ", "揺れ", "停電", "断水"]]) == ["横揺れ, 停電, 断水"]


def test_any_weights_make_a_cloud():
    html = clouds.word_cloud({"<b>": 1, "揺れ": 9, "none": 0, "nan": np.nan, "水" * 90: 2, " ": 3})
    assert html.count("<span") == 3
    assert html.index("揺れ") < html.index("水…") < html.index("&lt;b&gt;")
    assert 'lang="ja"' in html
    assert "<span" not in clouds.word_cloud({})


def test_liquefaction_is_a_topic_east_of_tokyo(real_data):
    atlas = themeatlas.fit(real_data / "japan_2011.csv.gz")
    topic = next(topic for topic in atlas.topics if topic.words[0] == "液状化")
    assert "Chiba" in where_and_when(atlas, topic)
    assert topic in atlas.sections()["event"]


def test_no_creole_function_word_is_in_a_topic_on_haiti(real_data):
    atlas = themeatlas.fit(real_data / "haiti_2010.csv", hotspots=False)
    words = {word for topic in atlas.topics for word in topic.words}
    assert {"dlo", "manje", "bezwen"} <= words
    assert not words & {"nou", "mwen", "pa", "ki", "pou", "nan", "ak", "yo"}
