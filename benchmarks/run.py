"""Runs gistline and its peers, and writes their tables into the pages of docs/."""

import argparse
import os
from importlib import import_module
from pathlib import Path

from benchmarks.pages import fill, page_of

HERE = Path(__file__).parent
# For each part, its sections of the pages, and the function that measures each.
PARTS = {
    "classifier-quality": {
        "classifier quality": "classifier_quality.measure",
        "calibration": "classifier_quality.calibration",
        "strangers": "classifier_quality.strangers",
        "hard files": "classifier_quality.hard_files",
    },
    "classifier-explanations": {"explanations": "explanations.measure"},
    "classifier-speed": {
        "classifier speed": "classifier_speed.measure",
        "training cost": "classifier_speed.training_cost",
    },
    "summarizer-quality": {
        "summarizer quality": "summarizer_quality.measure",
        "duc": "summarizer_quality.measure_duc",
        "feature weights": "summarizer_quality.feature_weights",
    },
    "summarizer-speed": {"summarizer speed": "summarizer_speed.measure"},
    "presets-sweep": {"sweep": "presets.measure", "abs weights": "presets.tuned_weights"},
    "presets-minute": {"first minute": "first_minute.measure"},
    "presets-reversal": {"reversal": "reversal.measure"},
    "presets-pretraining": {
        "embeddings": "pretraining.embeddings",
        "autoencoder": "pretraining.autoencoder",
    },
    "interfaces-grid": {"interfaces": "interfaces.measure"},
    "interfaces-overheads": {"overheads": "overheads.measure"},
    "serving-speed": {"serving speed": "serving.throughput"},
    "serving-endurance": {"serving endurance": "serving.endurance"},
    "batch-speed": {"batch speed": "batch.speed", "one core": "batch.one_core"},
    "batch-growth": {"batch growth": "batch.growth"},
    "batch-endurance": {"batch kills": "batch.kills"},
    "batch-ray": {"batch on ray": "batch.on_ray"},
    "batch-training": {"training memory": "batch.training_memory"},
}


def main() -> None:
    choices = sorted({*PARTS, *(word for part in PARTS for word in part.split("-"))})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds summarize/ and classify/")
    parser.add_argument("--work", type=Path, default=HERE / "work", help="keeps trained models")
    parser.add_argument("--only", choices=choices, help="default: everything")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    # Before any import of BentoML, which settles on a store at once.
    os.environ["BENTOML_HOME"] = str(options.work.resolve() / "store")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

    for part, sections in PARTS.items():
        if options.only in (None, part, *part.split("-")):
            for name, place in sections.items():
                module, function = place.split(".")
                measure = getattr(import_module(f"benchmarks.{module}"), function)
                fill(page_of(name), {name: (content := measure(options.data, options.work))})
                print(content, end="\n\n", flush=True)
    fill(page_of("machine"), {"machine": import_module("benchmarks.timing").machine()})


if __name__ == "__main__":
    main()
