"""From examples to a finished model folder: fit, export, tune, score."""

import hashlib
import shutil
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import torch
from safetensors.torch import save_file

from gistline_models import manifest as files
from gistline_models.config import ModelConfig
from gistline_models.graphs import Graph, OnnxGraph
from gistline_training.classifier_learner import ClassifierLearner
from gistline_training.evaluation import Evaluation, evaluate
from gistline_training.examples import Example, fingerprint
from gistline_training.export import export
from gistline_training.fitting import Budget, Report, fit
from gistline_training.learner import Learner
from gistline_training.pretrained import load_pretrained
from gistline_training.summarizer_learner import SummarizerLearner

# Checkpoints are compared on this much of the dev rows, so that checks stay quick.
CHECK_CHARACTERS = 160_000
EXPORT_SECONDS_PER_GRAPH = 6


def train_into(
    folder: Path,
    name: str,
    config: ModelConfig,
    examples: Sequence[Example],
    dev: Sequence[Example],
    *,
    seed: int,
    started: float,
    minutes: float | None,
    report: Report,
) -> files.Manifest:
    """`started` is when the caller began, by time.monotonic: `minutes` count from there."""
    torch.manual_seed(seed)
    pretrained = load_pretrained(config.encoder)
    learner: Learner
    if config.task == "summarizer":
        learner = SummarizerLearner(config, pretrained, examples)
    else:
        learner = ClassifierLearner(config, pretrained, examples)
    stages = learner.stages()

    stride = 1 + sum(len(example.text) for example in dev) // CHECK_CHARACTERS
    budget = None
    if minutes:
        export_seconds = EXPORT_SECONDS_PER_GRAPH * len(stages)
        dev_passes = 1 + learner.tuning_passes + stride
        budget = Budget(started + 60 * minutes, export_seconds, dev_passes)
    fitted = fit(learner, dev[::stride], budget, seed, report)

    report("Exporting to int8")
    shutil.copyfile(pretrained.tokenizer_file, folder / files.TOKENIZER)
    save_file(learner.network.state_dict(), folder / files.WEIGHTS)
    graphs: dict[str, Graph] = {}
    for file_name, stage in stages.items():
        export(stage, folder / file_name)
        graphs[file_name] = OnnxGraph(folder / file_name)
    fields = learner.finish(folder, graphs, dev[::stride])

    scores = {}
    if dev:
        evaluation = evaluate(learner.runtime(graphs, threads=None), dev)
        scores = evaluation.scores
        _report_scores(evaluation, report)

    created = datetime.now(UTC)
    checksums = {file.name: files.checksum(file) for file in sorted(folder.iterdir())}
    manifest = files.Manifest(
        name=name,
        version=hashlib.sha256(repr((created, checksums)).encode()).hexdigest()[:10],
        created=created,
        config=config,
        encoder_shape=pretrained.shape,
        data=files.TrainingData(
            fingerprint=fingerprint(examples), train_rows=len(examples), dev_rows=len(dev)
        ),
        run=files.TrainingRun(
            seed=seed, seconds=round(time.monotonic() - started, 1), **vars(fitted)
        ),
        scores=scores,
        checksums=checksums,
        **fields,
    )
    manifest.write(folder)
    return manifest


def _report_scores(evaluation: Evaluation, report: Report) -> None:
    report(f"On {evaluation.rows:,} dev rows:\n{evaluation.table('this model')}")
    if not evaluation.beats_baseline:
        report("The model does not beat the baseline. It needs more examples, or more minutes.")
