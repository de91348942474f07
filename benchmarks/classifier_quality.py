"""The classifier's accuracy beside its peers', and how far its confidence can be trusted."""

import random
from pathlib import Path
from statistics import fmean

import gistline
from benchmarks.classifier_runs import PEERS, SETS, SHOTS, Labeller, Run, labeller
from benchmarks.pages import table
from gistline_training.examples import Example

STRANGERS = 300


def accuracy(label: Labeller, test: list[Example]) -> float:
    answers = label([row.text for row in test])
    return 100 * fmean(answer == row.target for answer, row in zip(answers, test, strict=True))


def measure(root: Path, work: Path) -> str:
    scores = {}
    for name in SETS:
        run = Run.on(root, work, name)
        test = run.examples("test")
        scores[name] = {who: accuracy(label, test) for who, label in run.contenders().items()}
    scores["Mean"] = {who: fmean(row[who] for row in scores.values()) for who in scores[SETS[0]]}
    rows = []
    for name, row in scores.items():
        lead = row["cascade"] - max(row[peer] for peer in PEERS)
        rows.append([name, *(f"{value:.2f}" for value in row.values()), f"{lead:+.2f}"])
    return table(["Set", *scores["Mean"], "cascade less the best peer"], rows)


def calibration(root: Path, work: Path) -> str:
    rows = []
    for name in SETS:
        run = Run.on(root, work, name)
        scores = gistline.evaluate(run.entry().folder, run.file("test"))
        rows.append([name, f"{scores['ece']:.3f}", scores["ok_precision"], scores["coverage"]])
    return table(["Set", "Calibration error", "Precision of `ok`", "Coverage"], rows)


def strangers(root: Path, work: Path) -> str:
    """Each model on texts that are none of its business."""
    rng = random.Random(1)

    def made_up(letters: str) -> list[str]:
        def word() -> str:
            return "".join(rng.choices(letters, k=rng.randint(3, 8)))

        return [" ".join(word() for _ in range(rng.randint(2, 6))) for _ in range(STRANGERS)]

    kinds = {
        "Random letters": made_up("abcdefghijklmnopqrstuvwxyz"),
        "Greek letters": made_up("".join(map(chr, range(0x3B1, 0x3CA)))),
    }
    for name in ("banking77", "sst2", "ag_news"):
        kinds[name] = rng.sample(Run.on(root, work, name).data.texts("test"), STRANGERS)
    rows = []
    for name in SETS:
        model = Run.on(root, work, name).model()
        shares = {k: fmean(r.status != "ok" for r in model.classify(t)) for k, t in kinds.items()}
        rows.append([name, *(f"{share:.0%}" * (k != name) for k, share in shares.items())])
    return table(["Model", *kinds], rows)


def hard_files(root: Path, work: Path) -> str:
    few = Run.on(root, work, "banking77-few")
    test = few.data.examples("test")
    ours, theirs = (accuracy(f, test) for f in (labeller(few.model()), few.peer("set_fit")))
    rows = [
        [
            f"banking77, {SHOTS} rows a label",
            f"Accuracy {ours:.2f} after {few.entry().manifest.run.seconds:.0f} s of training. "
            f"SetFit: {theirs:.2f} after {few.peer_seconds('set_fit'):.0f} s",
        ]
    ]

    lopsided = Run.on(root, work, "sms_spam-lopsided")
    spam = gistline.evaluate(lopsided.entry().folder, lopsided.data.file("test"))["labels"]["spam"]
    found = f"Spam: precision {spam['precision']}, recall {spam['recall']}, on the usual test set"
    rows.append(["sms_spam, 1 spam in 100 training rows", found])

    inscope = Run.on(root, work, "clinc150-inscope")
    test = inscope.data.examples("test")
    pairs = list(zip(inscope.model().classify([row.text for row in test]), test, strict=True))
    caught = fmean(result.status == "unsure" for result, row in pairs if row.target == "oos")
    answered = fmean(result.status == "ok" for result, row in pairs if row.target != "oos")
    found = f"{caught:.1%} of `oos` rows are `unsure`, and {answered:.1%} of the others are `ok`"
    rows.append(["clinc150, no `oos` row in train or dev", found])

    emotions = Run.on(root, work, "goemotions")
    scores = gistline.evaluate(emotions.entry().folder, emotions.file("test"))
    found = f"Macro-F1 {scores['macro_f1']}, micro-F1 {scores['micro_f1']}"
    found += f". The top label's calibration error: {scores['ece']:.3f}"
    rows.append(["goemotions, multi-label", found])
    return table(["File", "Result"], rows)
