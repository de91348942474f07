import csv
import json
import random
import shutil
import string
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families
from tokenizers.implementations import BertWordPieceTokenizer

import gistline
from gistline_models.manifest import read_manifest
from gistline_models.pieces import PieceReader, WordReading
from gistline_models.words import clean, split_words
from gistline_training.examples import Example, as_cases

ROOT = Path(__file__).parent.parent
HEADLINES = ROOT / "examples" / "headlines.csv"
TICKETS = ROOT / "examples" / "tickets.csv"
GISTLINE = [sys.executable, "-m", "gistline"]


def examples_in(file):
    with file.open(encoding="utf-8", newline="") as stream:
        return [Example(*row) for row in csv.reader(stream)][1:]


NEWS_TEXTS = [example.text for example in examples_in(HEADLINES)]
TICKET_TEXTS = [example.text for example in examples_in(TICKETS)]


def labelled(config, origin, examples):
    from gistline_training.labelled import Labelled

    reader = PieceReader(origin.tokenizer_file, config.encoder.reach)
    labels = sorted({label for _, label in examples})
    return Labelled(as_cases(examples), labels, False, reader, config.encoder.window)


def varied_texts(count):
    """Seeded runs of 1 to 60 words from the examples."""
    rng = random.Random(0)
    words = " ".join(NEWS_TEXTS + TICKET_TEXTS).split()
    starts = [rng.randrange(len(words)) for _ in range(count)]
    return [" ".join(words[start : start + rng.randint(1, 60)]) for start in starts]


def source_of(text, vocabulary):
    words = split_words(clean(text))
    pieces = [2, *range(5, 5 + len(words)), 3]
    return vocabulary.source(WordReading(pieces, False, words, list(range(1, len(words) + 1))))


def as_json(results):
    return [result.model_dump(mode="json") for result in results]


def write_rows(file, rows):
    """Pairs of text and summary, or whole records, as JSON Lines."""
    records = [r if isinstance(r, dict) else {"text": r[0], "summary": r[1]} for r in rows]
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return file


def folder_of(model):
    return Path(gistline.show_model(model)["folder"])


def swap_labels(folder):
    """Makes a classifier give its first two labels for each other."""
    manifest = read_manifest(folder)
    first, second, *others = manifest.labels
    manifest.model_copy(update={"labels": [second, first, *others]}).write(folder)
    return folder


def client_of(service):
    return httpx.Client(base_url=service.url, trust_env=False, timeout=60)


def metric(service, name, **labels):
    """The sum of the series that have these labels."""
    families = text_string_to_metric_families(service.get("/metrics"))
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == f"gistline_{name}" and labels.items() <= sample.labels.items()
    )


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def started(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*GISTLINE, *map(str, arguments)], **pipes, **options) as process:
        try:
            yield process
        except BaseException:
            process.kill()
            raise


def journal_size(output):
    file = Path(f"{output}.unfinished/answers.jsonl")
    return file.stat().st_size if file.exists() else 0


def run(*arguments, stdin="", **options):
    command = [*GISTLINE, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, **options)


def write_tiny_encoder(folder, more_pieces=()):
    """A random BERT as transformers saves one, with the example files' words as its pieces."""
    import torch
    from transformers import BertConfig, BertModel

    words = (HEADLINES.read_text("utf-8") + TICKETS.read_text("utf-8")).lower().split()
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation]
    for character in string.ascii_lowercase + string.digits:
        pieces += [character, f"##{character}"]
    pieces = dict.fromkeys(pieces + [word for word in words if word.isalpha()] + [*more_pieces])
    tokenizer = BertWordPieceTokenizer({piece: index for index, piece in enumerate(pieces)})
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=1,
        num_attention_heads=2,
    )
    BertModel(config).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def copy_checkout(target):
    """What a fresh clone would hold if everything were committed."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, target / name)
    return target
