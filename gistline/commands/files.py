"""The commands that work through a file."""

import json
import logging
import shlex
import sys
from contextlib import redirect_stdout
from typing import Any

import gistline
from gistline_models.results import Limits, checked

log = logging.getLogger("gistline")

MOST_LABELS_SHOWN = 30


def check(as_json: bool, **options: Any) -> None:
    found = gistline.check(**options)
    if as_json:
        print(json.dumps(found))
        return
    reasons = "".join(f"; {n:,} for a {reason}" for reason, n in found["dropped_by_reason"].items())
    facts = {
        "Format": found["format"],
        "Columns": ", ".join(found["columns"]),
        "Read": "; ".join(f"{role}: {' + '.join(at)}" for role, at in found["read"].items()),
        "Rows": "{rows:,} = {used:,} used + {dropped:,} dropped".format(**found) + reasons,
        "Duplicates": f"{found['duplicates']:,} (rows that repeat an earlier text)",
    }
    for role in ("text", "summary"):
        if words := found.get(f"{role}_words"):
            spread = "{least:,} to {most:,}; median {median:,}, 95th percentile {p95:,}"
            facts[f"{role.title()} words"] = spread.format(**words)
    if found["task"]:
        facts["Conflicts"] = f"{found['conflicts']:,} (texts with differing answers)"
    labels = list(found.get("labels", {}).items())
    if labels:
        facts["Labels"] = f"{len(labels):,}{', several to a row' * found['multi_label']}"
    for name, fact in facts.items():
        print(f"{name:15}{fact}")
    for label, rows in labels[:MOST_LABELS_SHOWN]:
        print(f"{rows:13,}  {label}")
    if len(labels) > MOST_LABELS_SHOWN:
        print(f"{'':15}and rarer ones, down to {labels[-1][1]:,}. --json gives all")
    print(f"\nNext: {found['next']}")


def train(**options: Any) -> None:
    from gistline.learning import resumable

    try:
        if tag := gistline.train(**options):
            print(tag)
    except (KeyboardInterrupt, SystemExit):
        again = [word for word in sys.argv[1:] if word != "--resume"]
        again += ["--resume"] * resumable(options["name"])
        log.error(f"Nothing is stored yet. To go on:\n{shlex.join(['gistline', *again])}")
        raise


def evaluate(model: str, file: str, as_json: bool, report: str | None, **options: Any) -> None:
    from gistline.scoring import score_file
    from gistline.tables.table import Reading
    from gistline_training.scorecard import aligned

    reading = Reading.taken_from(options)
    evaluation = score_file(model, file, reading, checked(Limits, **options), report)
    if as_json:
        print(json.dumps(evaluation.as_dict()))
    else:
        print(f"{len(evaluation.cases):,} rows\n{evaluation.as_text(evaluation.model)}")
        if details := evaluation.details():
            print(f"\n{aligned(details)}")


def batch(as_json: bool, **options: Any) -> None:
    try:
        with redirect_stdout(sys.stderr):  # where Ray tells of a lost node
            done = gistline.batch(**options)
    except (KeyboardInterrupt, SystemExit):
        log.error(f"To resume, run the same command{' without --restart' * options['restart']}.")
        raise
    counts = ", ".join(f"{status} {rows:,}" for status, rows in done["statuses"].items())
    print(json.dumps(done) if as_json else f"{done['rows']:,} rows by {done['model']}: {counts}")
