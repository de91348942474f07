"""Scores a model of either task."""

from collections.abc import Sequence

from gistline_models.classifier import Classifier
from gistline_models.results import Limits
from gistline_models.summarizer import Summarizer
from gistline_training.examples import Case
from gistline_training.label_scores import score_labels
from gistline_training.scorecard import Scorecard
from gistline_training.summary_scores import score_summaries


def evaluate(
    model: Summarizer | Classifier, cases: Sequence[Case], limits: Limits | None = None
) -> Scorecard:
    if isinstance(model, Summarizer):
        return score_summaries(model, cases, limits or Limits())
    return score_labels(model, cases)
