"""SetFit on the same encoder, with its paper's 20 rounds of pairs."""

from pathlib import Path

import torch
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

from benchmarks.classifier_runs import Labeller
from gistline_models.memory import keep_freed_memory
from gistline_training.examples import Example
from gistline_training.hardware import has_native_bf16


def train(
    folder: Path, encoder: str, labels: list[str], rows: list[Example], dev: list[Example]
) -> None:
    keep_freed_memory()
    model = SetFitModel.from_pretrained(encoder, head_params={"C": 10, "max_iter": 1000})
    # It needs no held-out rows, so it learns from them too.
    texts, targets = zip(*rows, *dev, strict=True)
    data = Dataset.from_dict({"text": texts, "label": list(map(labels.index, targets))})
    arguments = TrainingArguments(
        output_dir=str(folder), num_iterations=20, save_strategy="no", report_to="none"
    )
    trainer = Trainer(model, arguments, train_dataset=data)
    # Its own mixed precision is for GPUs only. Cached casts would outlive each step's weights.
    with torch.autocast("cpu", enabled=has_native_bf16(gpu=False), cache_enabled=False):
        trainer.train_embeddings(list(texts), list(data["label"]), args=arguments)
    trainer.train_classifier(list(texts), list(data["label"]), args=arguments)
    model.save_pretrained(folder)


def load(folder: Path, labels: list[str]) -> Labeller:
    model = SetFitModel.from_pretrained(str(folder))
    return lambda texts: [labels[place] for place in model.predict(list(texts)).tolist()]
