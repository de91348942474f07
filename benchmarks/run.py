"""Runs gistline and its peers, and writes their tables into docs/benchmarks.md."""

import argparse
import os
from pathlib import Path

from benchmarks.pages import fill

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "benchmarks.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds summarize/ and classify/")
    parser.add_argument("--work", type=Path, default=HERE / "work", help="keeps trained models")
    parser.add_argument("--only", choices=["quality", "speed"], help="default: both")
    options = parser.parse_args()
    os.environ["BENTOML_HOME"] = str(options.work.resolve() / "store")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

    # Imported only now, since BentoML settles on a store when it is imported.
    from benchmarks import classifiers, interfaces, summarizer_quality, summarizer_speed, timing

    data, work = options.data, options.work
    parts = {
        "quality": {
            "summarizer quality": lambda: summarizer_quality.measure(data, work),
            "duc": lambda: summarizer_quality.measure_duc(data, work),
            "feature weights": lambda: summarizer_quality.feature_weights(data, work),
        },
        "speed": {
            "machine": timing.machine,
            "summarizer speed": lambda: summarizer_speed.measure(data, work),
            "classifiers": lambda: classifiers.measure(data),
            "interfaces": lambda: interfaces.measure(data),
        },
    }
    for part in [options.only] if options.only else parts:
        sections = {name: measure() for name, measure in parts[part].items()}
        fill(PAGE, sections)
        print(*sections.values(), sep="\n\n")


if __name__ == "__main__":
    main()
