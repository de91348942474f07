"""The classifier and its peers, from text to label, and what training costs."""

from itertools import product
from pathlib import Path
from statistics import median

from benchmarks.classifier_runs import MINILM, PEERS, SETS, Run
from benchmarks.label_peers.minilm import Runner
from benchmarks.pages import table
from benchmarks.timing import milliseconds_for_one, rates

MOST_TEXTS, TUNING_CHARACTERS = 3080, 60_000
PIECES_PER_CALL = (192, 384, 1024)


def _at_its_fastest(peer: Runner, texts: list[str]) -> Runner:
    sample = texts[:: sum(map(len, texts)) // TUNING_CHARACTERS + 1]
    settings = product(PIECES_PER_CALL, (False, True))
    runners = [Runner(peer.folder, peer.labels, *setting) for setting in settings]
    speeds = rates({runner: runner for runner in runners}, sample, rounds=1)
    return max(runners, key=speeds.__getitem__)


def measure(root: Path, work: Path) -> str:
    rows, ratios = [], []
    for name in SETS:
        run = Run.on(root, work, name)
        contenders, texts = run.contenders(), run.data.texts("test")
        texts = texts[:: -(-len(texts) // MOST_TEXTS)]
        contenders[MINILM] = _at_its_fastest(contenders[MINILM], run.data.texts("train"))
        speeds = rates(contenders, texts)
        ratios.append([speeds[ours] / speeds[MINILM] for ours in ("cascade", "fast")])
        model = run.model()
        depths = model.cascade.judge(model.reader.read(texts), model.threads).depths
        times = " / ".join(f"{ratio:.1f}" for ratio in ratios[-1])
        cells = [f"{speed:,.0f}" for speed in speeds.values()]
        rows.append([name, *cells, times, f"{(depths > 1).mean():.0%}"])
        if name == SETS[0]:
            singles = [milliseconds_for_one(label, texts[::10]) for label in contenders.values()]
    medians = " / ".join(f"{median(column):.1f}" for column in zip(*ratios, strict=True))
    rows.append(["Median", *[""] * len(speeds), medians, ""])
    rows.append([f"One text of {SETS[0]}, ms", *(f"{ms:.2f}" for ms in singles), "", ""])
    return table(["Set", *speeds, f"cascade / fast, times {MINILM}", "Handed over"], rows)


def training_cost(root: Path, work: Path) -> str:
    run = Run.on(root, work, SETS[0])
    ours = run.entry().manifest.run.seconds
    peers = ", ".join(f"{name} {run.peer_seconds(module):.0f} s" for name, module in PEERS.items())
    return (
        f"Training on {run.name} took {ours:.0f} s and {run.peak_bytes() / 1e9:.1f} GB at most. "
        f"The peers: {peers}."
    )
