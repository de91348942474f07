"""From examples to a finished model folder: train by the task's recipe, score, describe."""

import hashlib
import shutil
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import torch

from gistline_models import manifest as files
from gistline_models.probes import take_probes
from gistline_training.classifier_recipe import train_classifier
from gistline_training.evaluation import evaluate
from gistline_training.examples import Case
from gistline_training.job import Job
from gistline_training.origins import BertOrigin, Origin, choose_origin
from gistline_training.scratch_origins import scratch_origin
from gistline_training.summarizer_recipe import report_unsupported, train_summarizer


def train_into(
    job: Job, name: str, cases: Sequence[Case], dev: Sequence[Case], parent: Path | None
) -> files.Manifest:
    folder, report, config, goal = job.folder, job.report, job.terms.config, job.terms.goal
    torch.manual_seed(job.terms.seed)
    texts, tokenizer_file = [case.text for case in cases], folder / files.TOKENIZER
    origin: Origin
    if config.encoder.kind == "bert":
        origin = choose_origin(config, texts, parent, report)
    else:
        origin = scratch_origin(config.encoder, texts, parent, tokenizer_file, report)
    config = config.model_copy(update={"encoder": config.encoder.model_copy(update=origin.settled)})
    if not tokenizer_file.exists():
        shutil.copyfile(origin.tokenizer_file, tokenizer_file)
    unsupported_rows = None
    if config.task == "summarizer":
        unsupported_rows = report_unsupported(cases, origin.english, report)
        model, fitted, fields = train_summarizer(job, config, origin, cases, dev)
    else:
        model, fitted, fields = train_classifier(job, config, origin, cases, dev, goal)

    scores = {}
    if dev:
        evaluation = evaluate(model, dev)
        scores = evaluation.scores
        report(f"On {len(dev):,} dev rows:\n{evaluation.as_text('this model')}")

    created = datetime.now(UTC)
    checksums = {file.name: files.checksum(file) for file in sorted(folder.iterdir())}
    manifest = files.Manifest(
        name=name,
        version=hashlib.sha256(repr((created, checksums)).encode()).hexdigest()[:10],
        created=created,
        config=config,
        encoder_shape=origin.shape if isinstance(origin, BertOrigin) else None,
        data=files.TrainingData(
            fingerprint=job.terms.data[0],
            train_rows=len(cases),
            dev_rows=len(dev),
            unsupported_rows=unsupported_rows,
            label_separator=goal.separator,
        ),
        run=files.TrainingRun(
            seed=job.terms.seed,
            seconds=round(time.monotonic() - job.checkpoints.started, 1),
            started_from=origin.model,
            terms=job.terms.digest,
            **vars(fitted),
        ),
        scores=scores,
        probes=take_probes(model),
        checksums=checksums,
        **fields,
    )
    manifest.write(folder)
    return manifest
