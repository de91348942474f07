"""One run of `train`: where it writes, how long it may take, and its steps for any network."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from safetensors.torch import save_file

from gistline_models.classifier import Classifier
from gistline_models.graphs import Graph, OnnxGraph
from gistline_models.manifest import WEIGHTS
from gistline_models.summarizer import Summarizer
from gistline_training.checkpoints import Checkpoints, Terms
from gistline_training.examples import Row, thinned
from gistline_training.export import export
from gistline_training.fitting import Fitted, fit
from gistline_training.learner import Learner, Report
from gistline_training.schedule import Budget
from gistline_training.team import Team

# Checkpoints are compared on this much of the dev rows, so that checks stay quick.
CHECK_CHARACTERS = 160_000
EXPORT_SECONDS_PER_GRAPH, EXPORTED_WEIGHTS_PER_SECOND = 5, 8e6


class HelpGiven(Exception):
    """Ends the run of a node other than the first, which does all the rest."""


class Trained(NamedTuple):
    model: Summarizer | Classifier
    fitted: Fitted
    fields: dict[str, Any]  # of the manifest


@dataclass(frozen=True)
class Job:
    folder: Path
    terms: Terms
    checkpoints: Checkpoints
    team: Team
    deadline: float | None  # by time.monotonic
    report: Report

    @classmethod
    def of(
        cls, folder: Path, terms: Terms, checkpoints: Checkpoints, team: Team, report: Report
    ) -> Self:
        deadline = checkpoints.started + 60 * terms.minutes if terms.minutes else None
        return cls(folder, terms, checkpoints, team, deadline, report)

    def fit(
        self, learner: Learner[Row], dev: Sequence[Row], rows_after: int, seconds_after: float = 0
    ) -> Fitted:
        """Leaves time to export, to answer `rows_after` dev rows, and `seconds_after` more."""
        checked = thinned(dev, CHECK_CHARACTERS)
        budget = None
        if self.deadline:
            weights = sum(weight.numel() for weight in learner.parameters())
            seconds_after += EXPORT_SECONDS_PER_GRAPH * len(learner.stages())
            seconds_after += weights / EXPORTED_WEIGHTS_PER_SECOND
            budget = Budget(self.deadline, seconds_after, 2 + rows_after / max(len(checked), 1))
        seed, terms = self.terms.seed, self.terms.digest
        fitted = fit(
            learner, checked, budget, seed, self.report, self.checkpoints, self.team, terms
        )
        if self.team.rank:
            raise HelpGiven
        return fitted

    def export(self, learner: Learner[Row]) -> dict[str, Graph]:
        self.report("Exporting to int8")
        graphs: dict[str, Graph] = {}
        for name, stage in learner.stages().items():
            export(stage, self.folder / name)
            graphs[name] = OnnxGraph(self.folder / name)
        return graphs

    def keep_weights(self, learner: Learner[Row]) -> None:
        save_file(learner.network.state_dict(), self.folder / WEIGHTS)
