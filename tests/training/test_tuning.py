import numpy as np
import pytest

import gistline
from gistline_models.config import SearchConfig
from gistline_models.features import weights_of
from gistline_models.manifest import FeatureWeights
from gistline_training import tuning
from gistline_training.examples import Example
from gistline_training.mert import Scored, optimize
from tests.support import NEWS_TEXTS


def test_mert_finds_the_weights_that_rank_by_the_metric():
    rng = np.random.default_rng(0)
    hidden = np.array([1.5, -2.0, 0.0])

    def pool():
        scores, features = rng.normal(size=20), rng.normal(size=(20, 3))
        return list(map(Scored, scores, features, scores + features @ hidden))

    pools = [pool() for _ in range(300)]
    assert optimize(pools, np.zeros(3), [0, 1, 2], [0] * 3) == pytest.approx(hidden, abs=0.3)
    assert optimize(pools, np.array([0, 0, 0.5]), [0], [0] * 3)[1:].tolist() == [0, 0.5]
    assert optimize(pools, np.zeros(3), [0, 1], [0, 99, 0])[1] == pytest.approx(0, abs=0.1)


@pytest.fixture
def model():
    fresh = gistline.load("starter-summarizer")
    fresh.style = fresh.style.model_copy(update={"feature_weights": FeatureWeights()})
    return fresh


def rows_written_under(model, **weights):
    """References that these weights would write, so that there is something to find."""
    texts = [f"{opening}{text}" for text in NEWS_TEXTS for opening in ("", "Update: ", "Now, ")]
    plain = model.style
    model.style = plain.model_copy(update={"feature_weights": FeatureWeights(**weights)})
    summaries = [result.summary for result in model.summarize(texts)]
    model.style = plain
    return list(map(Example, texts, summaries))


def test_features_are_kept_only_where_held_out_rows_gain(model, monkeypatch):
    monkeypatch.setattr(tuning, "FEWEST_FOR_MERT", 60)
    config = SearchConfig(beam=4, word_bonus=model.style.word_bonus)
    plain, helped = rows_written_under(model), rows_written_under(model, bigram=2.5)
    start, notices = model.style, []
    kept = tuning.tune(model, config, helped, notices.append)
    assert kept.feature_weights != FeatureWeights()
    assert kept.word_bonus == start.word_bonus
    assert notices.pop().endswith("kept")

    helped[:: tuning.HELD_OUT_EVERY] = plain[:: tuning.HELD_OUT_EVERY]
    model.style = start
    assert tuning.tune(model, config, helped, notices.append) == start
    assert notices.pop().endswith("left out")


def test_few_rows_set_only_the_length(model):
    def bonus_for(words):
        dev = [Example(text, " ".join(text.split()[:words])) for text in NEWS_TEXTS]
        style = tuning.tune(model, SearchConfig(beam=4), dev, print)
        assert style.feature_weights == FeatureWeights()
        return style.word_bonus

    assert 0 == bonus_for(3) < bonus_for(10) < bonus_for(99) == 3


def test_show_gives_the_weights(news):
    style = gistline.show_model(news)["style"]
    assert {"word_bonus": style["word_bonus"], **style["feature_weights"]} == weights_of(
        gistline.load(news).style
    )
