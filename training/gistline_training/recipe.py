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
from gistline_models.facts import unsupported
from gistline_models.graphs import Graph, OnnxGraph
from gistline_models.probes import take_probes
from gistline_training.classifier_learner import ClassifierLearner
from gistline_training.evaluation import as_cases, evaluate
from gistline_training.examples import Example, fingerprint
from gistline_training.export import export
from gistline_training.fitting import Budget, fit
from gistline_training.learner import Learner, Report
from gistline_training.origins import choose_origin
from gistline_training.summarizer_learner import SummarizerLearner

# Checkpoints are compared on this much of the dev rows, so that checks stay quick.
CHECK_CHARACTERS = 160_000
TUNING_CHARACTERS = 500_000
EXPORT_SECONDS_PER_GRAPH, EXPORTED_WEIGHTS_PER_SECOND = 5, 8e6


def train_into(
    folder: Path,
    name: str,
    config: ModelConfig,
    examples: Sequence[Example],
    dev: Sequence[Example],
    *,
    parent: Path | None,
    seed: int,
    started: float,
    minutes: float | None,
    report: Report,
) -> files.Manifest:
    """`started` is when the caller began, by time.monotonic: `minutes` count from there."""
    torch.manual_seed(seed)
    origin = choose_origin(config, [example.text for example in examples], parent, report)
    window = min(config.encoder.window, origin.shape.max_position_embeddings)
    encoder = config.encoder.model_copy(
        update={"pretrained": origin.encoder_name, "window": window}
    )
    config = config.model_copy(update={"encoder": encoder})
    unsupported_rows = None
    learner: Learner
    if config.task == "summarizer":
        unsupported_rows = _report_unsupported(examples, origin.english, report)
        learner = SummarizerLearner(config, origin, examples)
    else:
        learner = ClassifierLearner(config, origin, examples)
    stages = learner.stages()

    characters = sum(len(example.text) for example in dev)
    stride, tuning_stride = (1 + characters // n for n in (CHECK_CHARACTERS, TUNING_CHARACTERS))
    budget = None
    if minutes:
        weights = sum(weight.numel() for weight in learner.parameters())
        export_seconds = (
            EXPORT_SECONDS_PER_GRAPH * len(stages) + weights / EXPORTED_WEIGHTS_PER_SECOND
        )
        dev_passes = 2 + stride * (1 + learner.tuning_passes / tuning_stride)
        budget = Budget(started + 60 * minutes, export_seconds, dev_passes)
    fitted = fit(learner, dev[::stride], budget, seed, report)

    report("Exporting to int8")
    shutil.copyfile(origin.tokenizer_file, folder / files.TOKENIZER)
    save_file(learner.network.state_dict(), folder / files.WEIGHTS)
    graphs: dict[str, Graph] = {}
    for file_name, stage in stages.items():
        export(stage, folder / file_name)
        graphs[file_name] = OnnxGraph(folder / file_name)
    fields = learner.finish(folder, graphs, dev[::tuning_stride], report)
    model = learner.runtime(graphs, threads=None)

    scores = {}
    if dev:
        evaluation = evaluate(model, as_cases(dev))
        scores = evaluation.scores
        report(f"On {len(dev):,} dev rows:\n{evaluation.as_text('this model')}")

    created = datetime.now(UTC)
    checksums = {file.name: files.checksum(file) for file in sorted(folder.iterdir())}
    manifest = files.Manifest(
        name=name,
        version=hashlib.sha256(repr((created, checksums)).encode()).hexdigest()[:10],
        created=created,
        config=config,
        encoder_shape=origin.shape,
        data=files.TrainingData(
            fingerprint=fingerprint(examples),
            train_rows=len(examples),
            dev_rows=len(dev),
            unsupported_rows=unsupported_rows,
        ),
        run=files.TrainingRun(
            seed=seed,
            seconds=round(time.monotonic() - started, 1),
            started_from=origin.model,
            **vars(fitted),
        ),
        scores=scores,
        probes=take_probes(model),
        checksums=checksums,
        **fields,
    )
    manifest.write(folder)
    return manifest


def _report_unsupported(examples: Sequence[Example], english: bool, report: Report) -> int:
    found = [(target, unsupported(target, text, english)) for text, target in examples]
    found = [(summary, words) for summary, words in found if words]
    if found:
        shown = "".join(f'\n  {words[0][:40]} in "{summary[:100]}"' for summary, words in found[:3])
        report(
            f"{len(found):,} of {len(examples):,} summaries have a name or number that their text "
            f"lacks. They are kept, but the model never adds such words. For example:{shown}"
        )
    return len(found)
