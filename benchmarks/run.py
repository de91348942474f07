"""Runs gistline and its peers, and writes their tables into docs/benchmarks.md."""

import argparse
import os
from pathlib import Path

from benchmarks.pages import fill

HERE = Path(__file__).parent
PAGE, SIZING = (HERE.parent / "docs" / name for name in ("benchmarks.md", "sizing.md"))
TASKS, KINDS = ["classifier", "summarizer"], ["quality", "speed"]
CHOICES = [*TASKS, *KINDS, *(f"{task}-{kind}" for task in TASKS for kind in KINDS), "interfaces"]
CHOICES += ["serving", "serving-speed", "serving-endurance"]
CHOICES += ["batch", "batch-speed", "batch-endurance", "batch-ray", "batch-training"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds summarize/ and classify/")
    parser.add_argument("--work", type=Path, default=HERE / "work", help="keeps trained models")
    parser.add_argument("--only", choices=CHOICES, help="default: everything")
    options = parser.parse_args()
    os.environ["BENTOML_HOME"] = str(options.work.resolve() / "store")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

    # Imported only now, since BentoML settles on a store when it is imported.
    from benchmarks import (
        batch,
        classifier_quality,
        classifier_speed,
        explanations,
        interfaces,
        serving,
        summarizer_quality,
        summarizer_speed,
        timing,
    )

    parts = {
        "classifier-quality": {
            "classifier quality": classifier_quality.measure,
            "calibration": classifier_quality.calibration,
            "strangers": classifier_quality.strangers,
            "hard files": classifier_quality.hard_files,
            "explanations": explanations.measure,
        },
        "classifier-speed": {
            "classifier speed": classifier_speed.measure,
            "training cost": classifier_speed.training_cost,
        },
        "summarizer-quality": {
            "summarizer quality": summarizer_quality.measure,
            "duc": summarizer_quality.measure_duc,
            "feature weights": summarizer_quality.feature_weights,
        },
        "summarizer-speed": {"summarizer speed": summarizer_speed.measure},
        "interfaces-speed": {"interfaces": lambda data, _: interfaces.measure(data)},
        "serving-speed": {"serving speed": serving.throughput},
        "serving-endurance": {"serving endurance": serving.endurance},
        "batch-speed": {
            "batch speed": batch.speed,
            "batch growth": batch.growth,
            "one core": batch.one_core,
        },
        "batch-endurance": {"batch kills": batch.kills},
        "batch-ray": {"batch on ray": batch.on_ray},
        "batch-training": {"training memory": batch.training_memory},
    }
    for part, measures in parts.items():
        if options.only in (None, part, *part.split("-")):
            sections = {name: run(options.data, options.work) for name, run in measures.items()}
            for name, content in (sections | {"machine": timing.machine()}).items():
                fill(SIZING if name == "one core" else PAGE, {name: content})
            print(*sections.values(), sep="\n\n")


if __name__ == "__main__":
    main()
