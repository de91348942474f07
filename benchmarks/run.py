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
    options = parser.parse_args()
    os.environ["BENTOML_HOME"] = str(options.work.resolve() / "store")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

    # Imported only now, since BentoML settles on a store when it is imported.
    from benchmarks import classifiers, interfaces, summarizers, timing

    sections = {
        "machine": timing.machine(),
        "summarizers": summarizers.measure(options.data, options.work),
        "classifiers": classifiers.measure(options.data),
        "interfaces": interfaces.measure(options.data),
    }
    fill(PAGE, sections)
    print(*sections.values(), sep="\n\n")


if __name__ == "__main__":
    main()
