import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistline_models.errors import GistlineError
from gistline_models.search import Candidate
from gistline_models.vocabulary import Vocabulary
from gistline_models.words import clean, count_words, first_words, join_words, split_words
from gistline_models.writing import write
from tests.decoders import STYLE
from tests.support import source_of

VOCABULARY = Vocabulary([" to", " the", " opens", ",", "'s"])


@pytest.mark.parametrize(
    "whole",
    [
        *("£1,249.50", "-3.5%", "00731", ".5", "10:30", "3-1", "1 249", "$2bn", "#,###.##"),
        *("U.S.", "AT&T", "isn't", "O'Neill", "ERR_X9", "COVID-19", "non-toxic", "Łódź", "नमस्ते"),
        *("<unk>", "[PAD]", "help@example.com", "https://example.com/a?b=1"),
    ],
)
def test_names_and_numbers_stay_whole(whole):
    words = split_words(f"see ({whole}), then {whole} ends")
    assert [word.text for word in words] == ["see", "(", whole, ")", ",", "then", whole, "ends"]


def test_a_year_and_the_count_after_it_are_two_words():
    assert [word.text for word in split_words("2020 100 times")] == ["2020", "100", "times"]


@given(st.text())
def test_splitting_loses_nothing(text):
    assert join_words(split_words(clean(text))) == clean(text)


def written(ids, source):
    return write(Candidate(ids, score=0), source, VOCABULARY, STYLE).text


@given(st.text().filter(clean))
def test_copying_every_word_gives_the_text_back(text):
    source = source_of(text, VOCABULARY)
    assert written(source.word_ids, source) == clean(text)


@pytest.mark.parametrize(
    "spelling", ["Café closed\n", "Café closed\r\n", "Cafe\u0301 closed", "\ufeffCafé \t closed"]
)
def test_texts_that_read_the_same_are_the_same(spelling):
    assert clean(spelling) == "Café closed"


def test_terminal_colours_are_dropped():
    assert clean("\x1b[1;32mCafé\x1b[0m closed") == "Café closed"


def test_a_lone_surrogate_is_refused():
    with pytest.raises(GistlineError, match="not valid Unicode"):
        clean("a \ud800")


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        (
            "U.S. regulator says AT&T's iPhone offer isn't valid.",
            "AT&T's iPhone offer isn't valid.",
        ),
        ("The mayor said the pier (built in 1902) will reopen.", "The pier (1902) to reopen"),
        ('He called it a "total failure" on air, again.', 'A "failure", again'),
        ("Acme Ltd will open a depot", "Opens depot"),
        ("今日列车全部停运。", "列车停运"),
        ("目的 研究基于新的SOS方法", "基于SOS方法研究"),
    ],
)
def test_a_summary_keeps_the_case_and_spacing_of_its_source(text, summary):
    source = source_of(text, VOCABULARY)
    ids = VOCABULARY.ids(split_words(summary), source)
    assert written(ids, source) == summary


def test_lengths_count_spaced_words_and_chinese_characters():
    assert count_words("AT&T's offer, again.") == 3
    assert count_words("列车停运。") == 4
    assert first_words("one two, three", 2) == "one two,"
    assert first_words("列车停运", 2) == "列车"


@pytest.mark.parametrize(
    ("text", "kept", "expected"),
    [
        ("An old fort fell", "an fort fell", "A fort fell"),
        ("It hit a big oak", "it hit a oak", "It hit an oak"),
        ("It is an old union", "it is an union", "It is a union"),
        ("Plan A really ends", "plan a ends", "Plan A ends"),
        ("The storm hit a pier", "pier hit the storm", "Pier hit the storm"),
        ("The new iPhone sells", "iphone sells", "iPhone sells"),
    ],
)
def test_a_summary_is_written_with_fitting_capitals_and_articles(text, kept, expected):
    source = source_of(text, VOCABULARY)
    assert written(VOCABULARY.ids(split_words(kept), source), source) == expected
