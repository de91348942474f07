"""A decoder that can write one summary only either gets it through the guards, or gets nothing."""

from dataclasses import replace

import pytest

from gistline_models.extracts import extract_length
from gistline_models.facts import unsupported
from gistline_models.results import Limits
from gistline_models.rules import SummaryRules
from gistline_models.search import Beam, search
from gistline_models.source_index import SourceIndex
from gistline_models.vocabulary import UNKNOWN, Vocabulary
from gistline_models.words import join_words, split_words
from tests.decoders import STYLE, start, stubborn
from tests.support import source_of

# Like a classic model's, it holds names and numbers.
ADDED = """closes to in of the not no may denies rejects .
s white house new leeds south two friday 14 million"""
VOCABULARY = Vocabulary([f" {word}" for word in ADDED.split()])

# A text, then summaries that must pass, then summaries that must not.
CASES = [
    (
        "Floods shut some schools in Orvalle",
        ["Floods closes schools in Orvalle", "Orvalle schools shut"],
        [
            "schools in Leeds",
            "south Orvalle",
            "two schools",
            "14 schools",
            "shut Friday",
            "white house shut",
            "new Orvalle",
            "schools in new",
            "s Orvalle",
        ],
    ),
    ("floods shut two schools in leeds on friday", ["two schools in leeds shut friday"], []),
    (
        "John Smith met President Mary Jones of Red Bull in New York",
        ["Smith met Jones", "Smith met President Jones in New York", "Jones of Red Bull"],
        [
            "John Jones met",
            "Mary Smith met",
            "met in York",
            "met in New",
            "Jones of Red",
            "of Bull",
        ],
    ),
    (
        "north korea told south africa and the united states",
        ["north korea told south africa", "united states told"],
        ["south korea told", "korea told", "north africa told", "states told"],
    ),
    (
        "Firm lost $ 2 million and 40 km of track, minus 5 percent, in 14 towns and 3 cities",
        ["Firm lost $ 2 million", "lost 40 km", "minus 5 percent", "lost 14 towns", "km of track"],
        [
            *("lost 2 million", "lost $ 2", "lost million", "lost $ 14", "lost 40", "5 percent"),
            *("minus 5", "40 percent", "14 km", "14 cities", "lost 14 3", "lost 14 million"),
        ],
    ),
    ("It paid 5 million Canadian dollars", ["paid 5 million Canadian dollars"], ["paid 5 million"]),
    ("Paris - 5 people died", ["5 people died"], []),
    ("It ended on March 3 with 14 dead", ["ended on March 3"], ["ended on March 14"]),
    ("twenty five ships sank in two days", ["twenty five sank"], ["five sank", "sank in two"]),
    (
        "Council will not close the library, but will open a pool",
        ["Council will not close library", "Council will open pool", "no library", "Council"],
        ["Council will close the library", "Council closes", "not open pool", "Council will not"],
    ),
    ("Council will close the library", [], ["Council will not close", "Council may close"]),
    (
        "Minister denied taking payment",
        ["Minister denies taking payment"],
        ["Minister taking payment", "Minister rejects payment", "Minister denied"],
    ),
    ("Users can't log in, staff say", ["staff say"], ["Users log"]),
    ("It did not deny taking payment", [], ["It deny taking payment", "not taking payment"]),
    ("It not only grew but also hired", ["It grew"], []),
    ("Firm could cut jobs", ["Firm may cut jobs"], ["Firm to cut jobs"]),
    ("Firm could not cut jobs", ["Firm not to cut jobs"], ["Firm could cut jobs"]),
    ("In May prices rose", ["prices rose"], []),
    ("A suspected arsonist was held in town", ["held in town"], ["arsonist held"]),
    (
        "Bread rose for a third month.",
        ["Bread rose."],
        ["Bread rose for a.", "Bread rose to", "rose for the of month", ". Bread", "rose in for"],
    ),
    ("A graph of two graphs", ["graph of graphs"], ["graph graphs"]),
    ("Some users cannot log in", ["users cannot log in"], []),
    ('He called it "a fair deal" (again) now', ['"a fair deal"'], ['it "a fair', "again) now"]),
    ("共有三十名患者未见好转", ["三十名患者", "患者未见好转"], ["十名患者", "患者见好转"]),
    ("工程中的激光成像雷达研究", ["激光雷达", "工程的研究"], ["激光研雷达", "工程中究", "激雷达"]),
    ("he will appeal but wo n't stand", ["he wo n't stand"], ["he will n't stand"]),
]


def passes(text, summary):
    source = source_of(text, VOCABULARY)
    ids = VOCABULARY.ids(split_words(summary), source)
    assert UNKNOWN not in ids
    rules = SummaryRules(SourceIndex([source], VOCABULARY), STYLE)
    [found] = search(stubborn(VOCABULARY, only=ids), start([source]), rules, Beam(1, 12, margin=99))
    return [candidate.ids for candidate in found] == [ids]


@pytest.mark.parametrize(("text", "allowed", "refused"), CASES, ids=[case[0] for case in CASES])
def test_guards(text, allowed, refused):
    assert [summary for summary in allowed + refused if passes(text, summary)] == allowed


def test_a_number_at_the_edge_of_the_window_is_not_trusted():
    source = replace(source_of("Firm lost about 2", VOCABULARY), truncated=True)
    assert "2" not in join_words(source.words[: extract_length(source, STYLE, Limits())])


@pytest.mark.parametrize(
    ("text", "max_words", "extract"),
    [
        ("Firm lost $2 million last year", 3, "Firm lost"),
        ("Talks in New York end", 3, "Talks"),
        ("Council will not close the library", 3, "Council"),
        (
            "Prices rose again this week, the bank told savers today",
            7,
            "Prices rose again this week",
        ),
    ],
)
def test_an_extract_breaks_no_tie(text, max_words, extract):
    source = source_of(text, VOCABULARY)
    count = extract_length(source, STYLE, Limits(max_words=max_words))
    assert join_words(source.words[:count]) == extract


@pytest.mark.parametrize(
    ("summary", "lacking"),
    [
        ("Storm shuts 14 schools in Orvalle", []),
        ("Storm Shuts Schools", []),
        ("Rain shuts 1 school in Leeds on Friday", ["1", "Leeds", "Friday"]),
        ("rain shuts two schools in leeds", ["two", "leeds"]),
        ("Rain costs $14", ["$14"]),
        ("关闭三所3-4级", []),
        ("关闭四所", ["四"]),
    ],
)
def test_unsupported_names_and_numbers_are_found(summary, lacking):
    assert (
        unsupported(summary, "Heavy rain closed 14 schools in Orvalle. 共三所3-4级", True)
        == lacking
    )
