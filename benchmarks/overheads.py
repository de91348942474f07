"""What gistline adds to its networks: in bulk, at the start, on more cores and on more text."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import gistline
from benchmarks import bare
from benchmarks.interfaces import languages
from benchmarks.pages import table
from benchmarks.summarizer_runs import GIGAWORD
from benchmarks.t5_peer import CHECKPOINT, PROMPT
from benchmarks.timing import measured, seconds
from benchmarks.workspace import GISTLINE, DataSet

TURNS, COMMAND_TEXTS = 5, 6000
SCRIPT = Path(sys.executable).with_name("gistline")
T5 = f"""
import sys
from transformers import AutoTokenizer, T5ForConditionalGeneration
cached = "--download" not in sys.argv
tokenizer = AutoTokenizer.from_pretrained("{CHECKPOINT}", local_files_only=cached)
model = T5ForConditionalGeneration.from_pretrained("{CHECKPOINT}", local_files_only=cached)
written = model.generate(**tokenizer("{PROMPT}" + sys.argv[1], return_tensors="pt"))
print(tokenizer.decode(written[0], skip_special_tokens=True))
"""


def paired(first: Callable[[], float], second: Callable[[], float], turns: int = TURNS) -> tuple:
    """Each one's median seconds, and the median of the turns' ratios, first to second."""
    times = [(first(), second()) for _ in range(turns)]
    return *map(median, zip(*times, strict=True)), median(a / b for a, b in times)


def _command(*words: object, stdin: str = "") -> Callable[[], float]:
    run = partial(subprocess.run, input=stdin, text=True, capture_output=True, check=True)
    return partial(seconds, run, words)


def _bulk(name: str, texts: list[str], many: list[str]) -> list[list[str]]:
    model = gistline.load(name)
    model.summarize(texts[:64])
    encoder = partial(seconds, bare.encoder(model, texts), texts)
    ceiling, ours, share = paired(encoder, partial(seconds, model.summarize, texts))
    command = _command(*GISTLINE, "summarize", "--model", name, stdin="\n".join(many))
    _, taken, by_command = paired(partial(seconds, bare.encoder(model, many), many), command, 3)
    return [
        [
            f"`{name}` in bulk, against its bare encoder",
            f"Python: {len(texts) / ours:,.0f} against {len(texts) / ceiling:,.0f} texts/s, "
            f"{share:.0%}. Command line: {len(many) / taken:,.0f} texts/s, {by_command:.0%}",
        ]
    ]


def _cores(task: str, texts: list[str]) -> list[str]:
    one, two = (gistline.load(f"starter-{task}", threads=threads) for threads in (1, 2))
    cores = sorted(os.sched_getaffinity(0))

    def on_one_core() -> float:
        """The tokenizer has threads of its own, so the whole process is held to the core."""
        threads = [int(thread.name) for thread in Path("/proc/self/task").iterdir()]
        for thread in threads:
            os.sched_setaffinity(thread, cores[:1])
        taken = seconds(one.answer, texts)
        for thread in threads:
            os.sched_setaffinity(thread, cores)
        return taken

    two.answer(texts)
    slow, fast, gain = paired(on_one_core, partial(seconds, two.answer, texts))
    rates = f"{len(texts) / fast:,.0f} against {len(texts) / slow:,.0f} texts/s"
    return [f"`starter-{task}` on 2 cores against 1", f"{rates}: {gain:.2f}x"]


def _growth(verb: str, what: str, small: list[str], large: list[str]) -> list[str]:
    model = gistline.load("starter-summarizer" if verb == "summarize" else "starter-classifier")
    *_, ratio = paired(*(partial(seconds, model.answer, texts) for texts in (large, small)), 3)
    peaks = [measured([*GISTLINE, verb], "\n".join(texts))[1] for texts in (small, large)]
    memory = "{:.0f} MB, then {:.0f} MB".format(*peaks)
    return [f"`{verb}`, {what}", f"{ratio:.1f}x the time; {memory}"]


def _line_by_line(texts: list[str]) -> float:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*GISTLINE, "summarize"], **pipes) as process:
        times = []
        for text in texts:
            started = time.perf_counter()
            print(text, file=process.stdin, flush=True)
            process.stdout.readline()
            times.append(time.perf_counter() - started)
    return 1000 * median(times)


def measure(root: Path, work: Path) -> str:
    data, english = GIGAWORD.data_set(root), languages(root, work)[0]
    texts, many = data.texts("test"), data.texts("train")[:COMMAND_TEXTS]
    tickets = DataSet(root, "classifier", "banking77").texts("test")
    GIGAWORD.ours(root, work)
    _command(sys.executable, "-c", T5, texts[0], "--download")()  # untimed
    rows = [*_bulk("starter-summarizer", texts, many), *_bulk(GIGAWORD.name, texts, many)]
    rows += [_cores("summarizer", texts), _cores("classifier", tickets * 4)]

    ours, t5, share = paired(
        _command(SCRIPT, "summarize", texts[0]), _command(sys.executable, "-c", T5, texts[0]), 3
    )
    rows.append(
        ["A cold first answer, against t5-small's", f"{ours:.2f} against {t5:.2f} s: {share:.2f}"]
    )
    ours, idle, times = paired(
        _command(SCRIPT, "--help"), _command(sys.executable, "-c", "pass"), 21
    )
    shown = f"{1000 * ours:.0f} against {1000 * idle:.0f} ms: {times:.1f}x"
    rows.append(["`--help`, against `python -c pass`", shown])
    rows.append(["A line of standard input, as it arrives", f"{_line_by_line(texts[:100]):.1f} ms"])
    for verb, count, words in (("summarize", 500, 36), ("classify", 1000, 150)):
        fewer, more = (english.texts(15, n) for n in (count, 10 * count))
        rows.append(_growth(verb, f"{count:,} then {10 * count:,} texts", fewer, more))
        shorter, longer = (english.texts(n, 4000 // words) for n in (words, 10 * words))
        rows.append(_growth(verb, f"{words} then {10 * words:,} words a text", shorter, longer))
    return table(["", "Measured"], rows)
