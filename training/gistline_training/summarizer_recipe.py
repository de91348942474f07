"""Trains a summarizer: fit, export, tune the search."""

import json
from collections.abc import Sequence

from gistline_models.config import SummarizerConfig
from gistline_models.facts import unsupported
from gistline_models.manifest import VOCABULARY
from gistline_training.examples import Case, as_examples, thinned
from gistline_training.job import Job, Trained
from gistline_training.learner import Report
from gistline_training.origins import BertOrigin, Origin
from gistline_training.pointer_learner import PointerLearner
from gistline_training.scratch_learners import GeneratorLearner, TaggerLearner
from gistline_training.summarizer_learner import SummarizerLearner
from gistline_training.tuning import tune

TUNING_CHARACTERS, TUNING_PASSES = 500_000, 3


def train_summarizer(
    job: Job, config: SummarizerConfig, origin: Origin, cases: Sequence[Case], dev: Sequence[Case]
) -> Trained:
    learner: SummarizerLearner
    if isinstance(origin, BertOrigin):
        learner = PointerLearner(config, origin, as_examples(cases))
    else:
        kind = TaggerLearner if config.decoder.kind == "tagger" else GeneratorLearner
        learner = kind(config, origin, as_examples(cases))
    held_out = as_examples(dev)
    tuning = thinned(held_out, TUNING_CHARACTERS)
    fitted = job.fit(learner, held_out, len(dev) + TUNING_PASSES * len(tuning))
    graphs = job.export(learner)
    job.keep_weights(learner)
    (job.folder / VOCABULARY).write_text(json.dumps(list(learner.entries)), encoding="utf-8")
    if dev:
        learner.style = tune(learner.runtime(graphs, None), config.search, tuning, job.report)
    return Trained(learner.runtime(graphs, None), fitted, {"style": learner.style})


def report_unsupported(cases: Sequence[Case], english: bool, report: Report) -> int:
    found = [(summary, unsupported(summary, text, english)) for text, [summary] in cases]
    found = [(summary, words) for summary, words in found if words]
    if found:
        shown = "".join(f'\n  {words[0][:40]} in "{summary[:100]}"' for summary, words in found[:3])
        report(
            f"{len(found):,} of {len(cases):,} summaries have a name or number that their text "
            f"lacks. They are kept, but the model never adds such words. For example:{shown}"
        )
    return len(found)
