import json
from html.parser import HTMLParser

import pytest

import gistline
from tests.support import HEADLINES, NEWS_TEXTS, TICKETS, run, write_rows

STARTER = "starter-summarizer"


def test_one_file_scored_twice_gives_the_same_figures():
    scores = gistline.evaluate(STARTER, HEADLINES, max_words=6)
    assert scores == json.loads(
        run("evaluate", STARTER, HEADLINES, "--json", "--max-words", 6).stdout
    )
    low, high = scores["intervals"]["rouge1"]
    assert low < scores["rouge1"] < high
    assert scores != gistline.evaluate(STARTER, HEADLINES)


def test_several_references_are_averaged(tmp_path):
    text, references = "Printer jammed", ["printer jammed", "toner low"]
    listed = [{"text": text, "summary": "other words", "references": references}]
    scores = gistline.evaluate(STARTER, write_rows(tmp_path / "listed.jsonl", listed))
    assert (scores["rouge1"], scores["recall_75_bytes"]["rouge1"]) == (50, 50)
    assert scores["extract_rate"] == 100

    (tmp_path / "wide.csv").write_text(f"text,a,b,c\n{text},{','.join(references)},\n")
    assert gistline.evaluate(STARTER, tmp_path / "wide.csv", summary_column=[*"abc"]) == scores


def test_the_unsupported_share_counts_what_a_model_invents(monkeypatch, tmp_path):
    def inventing(model, texts, **_):
        summaries = ["Rain hits Leeds", "Rain falls", "Rain falls", "9 die"]
        return [gistline.Summary(summary=s, status="ok", truncated=False) for s in summaries]

    monkeypatch.setattr(gistline.Summarizer, "summarize", inventing)
    file = write_rows(tmp_path / "rows.jsonl", [(f"Rain fell {n}", "Rain") for n in range(4)])
    scores = gistline.evaluate(STARTER, file)
    assert (scores["unsupported_share"], scores["distinct_share"]) == (50, 75)


def test_a_file_of_lazy_titles_is_reported_plainly(tiny_config, tmp_path):
    words = sorted({word for word in " ".join(NEWS_TEXTS).split() if word.isalpha()})
    texts = [" ".join(words[n : n + 9]) for n in range(150)]
    rows = [(t, "Help" if n % 5 < 2 else " ".join(t.split()[:4])) for n, t in enumerate(texts)]
    file = write_rows(tmp_path / "lazy.jsonl", rows)
    dev = write_rows(tmp_path / "dev.jsonl", [row for row in rows if row[1] != "Help"][:20])
    config = tmp_path / "short.yaml"
    config.write_text(
        tiny_config.read_text().replace("min_steps: 250", "min_steps: 1\n  epochs: 1")
    )
    done = run("train", "summarizer", file, "--name", "lazy", "--config", config, "--dev", dev)
    assert "Distinct summaries, as a share of distinct texts: " in done.stderr
    assert "The baseline wins: the model does not beat the first 4 words" in done.stderr


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.text += text


def test_the_report_is_one_page_in_which_text_stays_text(tmp_path):
    hostile = 'The form shows <script>alert(1)</script> and <img src="x" onerror=a> to all users.'
    file = write_rows(tmp_path / "rows.jsonl", [(hostile, "<b>zzz"), (NEWS_TEXTS[0],) * 2])
    scores = gistline.evaluate(STARTER, file, report=tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not page.tags & {"script", "img", "link"}
    assert not {name for name, _ in page.attributes} & {"src", "href", "onerror"}
    assert f"{scores['rouge1']:.2f}" in page.text
    worst, best = page.text.split("Best rows")
    assert hostile in worst
    assert NEWS_TEXTS[0] in best
    assert sum(name == "style" for name, _ in page.attributes) > 6  # the heat maps' cells


@pytest.fixture
def mislabelled(tmp_path):
    """Two right rows, a wrong label, and a label that the model does not know."""
    rows = [
        ("I want to change my PIN", "Change_PIN"),
        ("How do I change my PIN?", "change_pin"),
        ("My card has not arrived yet", "change_pin"),
        ("<script>qzx vvk</script>", '"><img src=x>'),
    ]
    return write_rows(tmp_path / "rows.jsonl", [{"text": t, "label": n} for t, n in rows])


def test_a_classifier_is_scored_by_label_and_by_status(mislabelled, classifier):
    scores = gistline.evaluate("starter-classifier", mislabelled)
    assert scores == json.loads(run("evaluate", "starter-classifier", mislabelled, "--json").stdout)
    assert scores["labels"]["change_pin"] == {
        "precision": 100,
        "recall": 66.67,
        "f1": 80,
        "rows": 3,
    }
    assert scores["labels"]["card_arrival"] == {"precision": 0, "recall": 0, "f1": 0, "rows": 0}
    assert (scores["accuracy"], scores["macro_f1"]) == (50, 80 / 4)
    assert (scores["coverage"], scores["ok_precision"]) == (75, 66.67)
    assert 0.2 < scores["ece"] < 0.5
    with pytest.raises(gistline.GistlineError, match="not a summarizer"):
        gistline.evaluate("starter-classifier", TICKETS, max_words=5)


def test_a_classifiers_report_has_its_plots_and_its_surest_mistake_first(mislabelled, tmp_path):
    gistline.evaluate("starter-classifier", mislabelled, report=tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert {"circle", "polyline"} <= page.tags
    assert not page.tags & {"script", "img"}
    assert ("title", "change_pin as card_arrival") in page.attributes
    mistakes = page.text.split("Confident mistakes")[1]
    assert mistakes.index("not arrived") < mistakes.index("<script>qzx")
    assert "How do I change" not in mistakes


def test_scoring_on_the_training_file_gets_a_notice(desk, tmp_path, caplog):
    (config := tmp_path / "c.yaml").write_text("{extends: bilstm, training: {min_steps: 1}}")
    split = gistline.train("classifier", TICKETS, name="split", config=config, seed=3)
    gistline.compare(desk, split, TICKETS)
    assert caplog.text.count("so these scores flatter it") == 2
    (other := tmp_path / "other.csv").write_text(TICKETS.read_text().replace(" my ", " our "))
    gistline.compare(desk, split, other)
    assert caplog.text.count("so these scores flatter it") == 2
