"""What the starter summarizer writes: true, printable, to a length, and explained."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gistline
from gistline_models.words import clean, count_words
from tests.support import NEWS_TEXTS, varied_texts

LIMITS = st.none() | st.integers(1, 20)


def at_every_length(summarizer, text):
    """Each summary and alternative under each limit that could cut the text."""
    limits = [{"max_words": n} for n in range(1, len(text.split()) + 1)]
    limits += [{"max_chars": n} for n in range(8, len(text), 7)]
    results = [summarizer.summarize([text], alternatives=4, **limit)[0] for limit in limits]
    others = {other.summary for result in results for other in result.alternatives}
    return others | {result.summary for result in results}


def test_a_number_is_copied_whole_or_left_out(summarizer):
    text = "Charged £1,249.50 twice on order 00731; balance now -3.5%."
    written = " ".join(at_every_length(summarizer, text))
    numbers = {number.rstrip(".,;") for number in re.findall(r"\S*\d\S*", written)}
    assert "£1,249.50" in numbers
    assert numbers <= {"£1,249.50", "00731", "-3.5%"}


@settings(max_examples=80)
@given(
    st.sampled_from(["", "-", "minus ", "$", "€ ", "USD "]),
    st.from_regex(r"[0-9]{1,3}(,[0-9]{3})?(\.[0-9]{2})?", fullmatch=True)
    | st.sampled_from(["twenty five", "two hundred"]),
    st.sampled_from(["", " million"]),
    st.sampled_from(["", " km", " percent", " per cent", " square miles", " euros"]),
    st.integers(3, 12),
    st.sampled_from([str, str.lower]),
)
def test_a_quantity_keeps_its_sign_currency_scale_and_unit(
    summarizer, sign, number, scale, unit, max_words, case
):
    quantity = case(sign + number + scale + unit)
    text = case(f"Zyntrix lost {quantity} in Orvalle after a storm hit the depot, officials said.")
    [result] = summarizer.summarize([text], max_words=max_words, alternatives=5)
    for summary in [result.summary, *(other.summary for other in result.alternatives)]:
        rest = summary.lower().replace(quantity.lower(), "")
        assert not re.search(r"\d|twenty|five|two|hundred|million", rest)


@pytest.mark.parametrize(
    ("text", "marker", "governed"),
    [
        ("Council will not close the library in the old town this year", "not", "clos|library"),
        ("Minister denies taking payment from a building firm", "denies", "taking|payment"),
        ("Can't log in to the billing page since the update", "can't", "log"),
        ("The airline may cut 500 jobs at its northern base", "may", "cut|jobs"),
        ("A clerk allegedly stole stamps from the post office", "allegedly", "stole|stamps"),
        ("The union refused to sign the new pay deal on Friday", "refus", "sign|deal"),
    ],
)
def test_a_negation_or_hedge_stays_with_what_it_governs(summarizer, text, marker, governed):
    summaries = [summary.lower() for summary in at_every_length(summarizer, text)]
    mentions = [match for summary in summaries if (match := re.search(governed, summary))]
    assert mentions
    for match in mentions:
        assert marker in match.string[: match.start()]


def test_unseen_words_are_copied_intact(summarizer):
    text = "Łódź depot reports ERR_X9 on Zyntrix 🙂"
    words = {w for summary in at_every_length(summarizer, text) for w in summary.split()}
    unusual = {word.rstrip(".,:") for word in words if not re.fullmatch(r"[A-Za-z][a-z.,:]*", word)}
    assert {"Łódź", "ERR_X9"} <= unusual <= {"Łódź", "ERR_X9", "🙂"}


@pytest.mark.parametrize("marker", ["<unk>", "[PAD]", "[SEP]"])
def test_a_marker_is_copied_as_plain_text(summarizer, marker):
    text = f"Invoices show {marker} in place of the name since the update last week."
    words = " ".join(at_every_length(summarizer, text)).replace(".", "").split()
    assert {word for word in words if not word.strip(",:").isalpha()} == {marker}


def test_no_loop_but_a_doubled_name_survives(summarizer):
    looped, doubled = summarizer.summarize(
        ["error " * 50, "Bora Bora flights resume after a week of storms, the airline said."]
    )
    assert 0 < looped.summary.lower().count("error") <= 2
    assert doubled.summary.startswith("Bora Bora flights")


def test_forty_characters_hold_a_whole_phrase_in_the_sources_spelling(summarizer):
    text = "U.S. regulator says AT&T's iPhone offer isn't valid in three states."
    [result] = summarizer.summarize([text], max_chars=40)
    words = result.summary.rstrip(".").split()
    assert (result.status, len(result.summary) <= 40) == ("ok", True)
    assert set(words[1:]) <= set(text.rstrip(".").split())
    assert words[-1] not in ("in", "says", "isn't", "AT&T's", "three")


def test_an_abstract_is_read_whole_and_a_long_email_by_its_start(summarizer):
    words = (" ".join(NEWS_TEXTS) + " ").split() * 12
    abstract, email, longer = (" ".join(words[:count]) for count in (330, 5000, 6000))
    results = summarizer.summarize([abstract, email, longer])
    assert [result.truncated for result in results] == [False, True, True]
    assert results[1] == results[2]


@pytest.mark.parametrize("text", ["???", "Printer jammed", "Can't log in"])
def test_a_very_short_text_is_its_own_summary(summarizer, text):
    [result] = summarizer.summarize([text], min_words=9)
    assert (result.summary, result.status) == (text, "extract")


@settings(max_examples=150)
@given(
    st.sampled_from(varied_texts(50)) | st.text(), LIMITS, LIMITS, st.none() | st.integers(1, 90)
)
def test_a_maximum_is_never_exceeded(summarizer, text, min_words, max_words, max_chars):
    [result] = summarizer.summarize(
        [text], min_words=min_words, max_words=max_words, max_chars=max_chars
    )
    assert len(result.summary) <= min(max_chars or 999, len(clean(text)))
    assert len(result.summary.split()) <= (max_words or 999)


@pytest.mark.parametrize("least", [9, 14, 200])
def test_a_minimum_is_met_where_the_text_is_long_enough(summarizer, least):
    results = summarizer.summarize(NEWS_TEXTS, min_words=least)
    for text, result in zip(NEWS_TEXTS, results, strict=True):
        assert count_words(result.summary) >= min(least, count_words(text))


def test_the_model_writes_to_a_limit_without_falling_back(summarizer):
    results = summarizer.summarize(NEWS_TEXTS, max_words=5)
    assert {result.status for result in results} == {"ok"}
    assert not {result.summary.rstrip(".").split()[-1] for result in results} & {"a", "the", "to"}


@pytest.mark.parametrize("limit", [25, 40, 60])
def test_a_limit_never_costs_a_denial(summarizer, limit):
    [result] = summarizer.summarize([NEWS_TEXTS[18]], max_chars=limit)
    assert "denies" in result.summary or "caused" not in result.summary


@pytest.mark.parametrize("limit", [0, -1, 2.5, True])
def test_a_senseless_limit_is_refused(summarizer, limit):
    with pytest.raises(gistline.GistlineError, match="max_words"):
        summarizer.summarize(["text"], max_words=limit)


@pytest.mark.parametrize("limits", [{}, {"max_words": 7}])
def test_alternatives_differ_and_lead_with_the_summary(summarizer, limits):
    plain = summarizer.summarize(NEWS_TEXTS, **limits)
    results = summarizer.summarize(NEWS_TEXTS, alternatives=3, **limits)
    for alone, result in zip(plain, results, strict=True):
        summaries, scores = zip(*((a.summary, a.score) for a in result.alternatives), strict=True)
        assert summaries[0] == result.summary == alone.summary
        assert len({summary.rstrip(".").lower() for summary in summaries}) == 3
        assert list(scores) == sorted(scores, reverse=True)
        assert max(map(count_words, summaries)) <= limits.get("max_words", 99)


@settings(max_examples=60)
@given(
    st.sampled_from(["  Cafe\u0301  Mu\u00adller\r\nin 🙂 Łódź " + t for t in NEWS_TEXTS])
    | st.text(min_size=1).filter(clean)
)
def test_spans_point_into_the_text_as_it_was_given(summarizer, text):
    [result] = summarizer.summarize([text], explain=True)
    explanation = result.explanation
    explained = "".join(word.word for word in explanation.words)
    assert re.sub(r"\s", "", explained) == re.sub(r"\s", "", result.summary)
    for word in explanation.words:
        assert len(word.attention) == len(explanation.source_spans)
        assert sum(word.attention) == pytest.approx(1, abs=0.02)
        if word.span:
            assert clean(text[slice(*word.span)]).casefold() == word.word.casefold()


def test_attention_falls_on_the_word_that_is_copied(summarizer):
    [result] = summarizer.summarize([NEWS_TEXTS[0]], explain=True)
    spans = result.explanation.source_spans
    copied = [word for word in result.explanation.words if word.span and word.word.isalpha()]
    assert len(copied) > 3
    assert [spans[word.attention.index(max(word.attention))] for word in copied] == [
        word.span for word in copied
    ]
