"""The command line's grammar. It imports nothing heavy until a command runs."""

import argparse
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gistline import __version__

if TYPE_CHECKING:
    Commands = argparse._SubParsersAction[argparse.ArgumentParser]

MODEL = "a name, name:version, name@alias or a folder"
FILE = "CSV, TSV, JSON, JSON Lines, Excel, Parquet, or fastText's or plain lines"


def main(arguments: Sequence[str] | None = None) -> None:
    options = vars(parser().parse_args(arguments))
    from gistline.commands import run

    sys.exit(run(options.pop("command"), options))


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="gistline", description="Train and serve sentence summarizers and text classifiers."
    )
    top.add_argument("--version", action="version", version=f"gistline {__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    summarize = _command(commands, "summarize", "write a headline for each text")
    _add_texts(summarize, "starter-summarizer")
    _add_summary_options(summarize)
    _add_explain(summarize, "give each word's source span and attention")

    classify = _command(commands, "classify", "label each text")
    _add_texts(classify, "starter-classifier")
    _add_top_k(classify)
    _add_explain(classify, "give the spans that drove the answer, with weights")

    check = _command(commands, "check", "tell what training would see in a file")
    check.add_argument("file", metavar="FILE", help=FILE)
    _add_columns(check)
    _add_json(check, "print JSON")

    train = _command(commands, "train", "train a model on a file of examples, and store it")
    train.add_argument("task", choices=["summarizer", "classifier"])
    train.add_argument("file", metavar="FILE", help=FILE)
    train.add_argument("--name", required=True, help="the model gets a new version of this name")
    recipe = train.add_mutually_exclusive_group()
    recipe.add_argument("--preset", metavar="P", help="see: gistline presets")
    recipe.add_argument("--config", metavar="YAML", help="settings to lay over a preset")
    start = train.add_mutually_exclusive_group()
    start.add_argument("--from", dest="from_model", metavar="MODEL", help="go on from this model")
    start.add_argument(
        "--encoder", metavar="NAME", help="a BERT on the Hub or in a folder, or an autoencoder"
    )
    start.add_argument(
        "--embeddings", metavar="FILE", help="word2vec's text format, for a from-scratch preset"
    )
    train.add_argument("--dev", metavar="FILE", help="held-out examples (default: split off FILE)")
    _add_budget(train, "how long all of it may take")
    train.add_argument(
        "--precision",
        type=float,
        metavar="P",
        help="how often a classifier's ok answers must be right (default: 0.95)",
    )
    train.add_argument(
        "--devices", type=int, default=1, metavar="N", help="GPUs, or else CPU processes, a node"
    )
    train.add_argument("--nodes", type=int, default=1, metavar="N", help="machines; default: 1")
    train.add_argument(
        "--resume", action="store_true", help="go on from the checkpoint, or else fail"
    )
    _add_columns(train)

    _add_experiments(commands)

    evaluate = _command(commands, "evaluate", "score a model on a file, beside a trivial baseline")
    evaluate.add_argument("model", metavar="MODEL", help=MODEL)
    evaluate.add_argument("file", metavar="FILE", help=FILE)
    evaluate.add_argument("--report", metavar="OUT.html", help="also write a page of results")
    _add_limits(evaluate)
    _add_columns(evaluate)
    _add_json(evaluate, "print JSON")

    batch = _command(commands, "batch", "answer every row of a file; run it again to resume")
    batch.add_argument("model", metavar="MODEL", help=MODEL)
    batch.add_argument("source", metavar="INPUT", help=f"{FILE}; or a folder of such files")
    batch.add_argument("output", metavar="OUTPUT", help=".jsonl, .csv, .tsv, .xlsx or .parquet")
    batch.add_argument("--overwrite", action="store_true", help="replace OUTPUT if it exists")
    batch.add_argument("--restart", action="store_true", help="discard an unfinished job")
    batch.add_argument("--ray", metavar="ADDRESS", help="a Ray cluster's, or the word local")
    _add_summary_options(batch)
    _add_top_k(batch)
    _add_explain(batch, "add a column that explains each answer")
    _add_columns(batch, answers=False)
    _add_json(batch, "print the counts as JSON")

    models = commands.add_parser("models", help="inspect, compare, promote and move models")
    _add_registry(models.add_subparsers(required=True, metavar="COMMAND"))

    serve = _command(commands, "serve", "answer over HTTP")
    _add_served_models(serve)
    serve.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="H",
        help="default: 127.0.0.1; beyond loopback, set GISTLINE_API_KEY",
    )
    serve.add_argument("--port", type=int, default=3000, metavar="P", help="default: 3000")
    serve.add_argument(
        "--workers", type=int, metavar="N", help="processes that share the cores (default: 1)"
    )
    serve.add_argument(
        "--max-queue", type=int, metavar="N", help="requests that a model holds (default: 256)"
    )

    _add_served_models(_command(commands, "build", "pack the service and its models as a Bento"))
    return top


def _add_experiments(commands: "Commands") -> None:
    presets = _command(commands, "presets", "list the presets, or print one as YAML to edit")
    presets.add_argument("name", nargs="?", metavar="PRESET")
    _add_json(presets, "print JSON")

    sweep = _command(commands, "sweep", "train presets on one split; compare quality and speed")
    sweep.add_argument("task", choices=["summarizer", "classifier"])
    sweep.add_argument("file", metavar="FILE", help=FILE)
    sweep.add_argument(
        "--presets", nargs="+", metavar="P", help="names or YAML files; default: all"
    )
    sweep.add_argument("--name", help="stores NAME-PRESET (default: sweep-TASK)")
    sweep.add_argument("--dev", metavar="FILE", help="rows to tune on (default: split off FILE)")
    sweep.add_argument("--test", metavar="FILE", help="rows to score on (default: split off FILE)")
    sweep.add_argument("--plot", metavar="OUT.svg", help="default: NAME.svg")
    _add_budget(sweep, "for each preset")
    _add_columns(sweep)
    _add_json(sweep, "print JSON")

    kinds = commands.add_parser("pretrain", help="learn from texts that have no labels")
    group = kinds.add_subparsers(required=True, metavar="KIND", dest="kind")
    embeddings = _command(group, "embeddings", "word vectors, for train --embeddings")
    embeddings.add_argument(
        "--window", type=int, default=5, metavar="N", help="words on each side (default: 5)"
    )
    autoencoder = _command(group, "autoencoder", "a hierarchical encoder, for train --encoder")
    autoencoder.add_argument(
        "--corruption", type=float, default=0.25, metavar="S", help="of its input (default: 0.25)"
    )
    for command, output in ((embeddings, "embeddings.txt"), (autoencoder, "autoencoder")):
        command.add_argument("file", metavar="FILE", help=FILE)
        command.add_argument("--output", metavar="PATH", help=f"must be new (default: {output})")
        command.add_argument("--dim", type=int, default=128, metavar="N", help="default: 128")
        command.add_argument("--no-attention", dest="attention", action="store_false")
        command.add_argument("--epochs", type=int, metavar="N", help="unless --minutes is given")
        _add_budget(command, "how long all of it may take")
        _add_columns(command, answers=False)
        _add_json(command, "print JSON")


def _add_budget(command: argparse.ArgumentParser, purpose: str) -> None:
    command.add_argument("--minutes", type=float, metavar="M", help=purpose)
    command.add_argument("--seed", type=int, default=0, metavar="S", help="default: 0")


def _add_registry(commands: "Commands") -> None:
    _add_json(_command(commands, "list", "list every model, version and alias"), "print JSON")

    show = _command(commands, "show", "show a model's scores, aliases, settings and files")
    show.add_argument("model", metavar="MODEL", help=MODEL)
    _add_json(show, "print JSON")

    compare = _command(commands, "compare", "tell whether B scores better than A on a file")
    compare.add_argument("a", metavar="A", help=MODEL)
    compare.add_argument("b", metavar="B", help=MODEL)
    compare.add_argument("file", metavar="FILE", help=FILE)
    _add_columns(compare)
    _add_json(compare, "print JSON, with every changed row")

    promote = _command(commands, "promote", "check a version, and point an alias to it")
    promote.add_argument("model", metavar="MODEL", help="a name, name:version or name@alias")
    promote.add_argument("alias", metavar="ALIAS", help="such as production")
    promote.add_argument(
        "--gate", metavar="FILE", help="refuse it if it is significantly worse on these examples"
    )
    _add_columns(promote)

    for name, purpose in (
        ("rollback", "point an alias to the version that it had before"),
        ("unalias", "remove an alias"),
    ):
        command = _command(commands, name, purpose)
        command.add_argument("name", metavar="NAME")
        command.add_argument("alias", metavar="ALIAS")

    history = _command(commands, "history", "show how a name's aliases have changed")
    history.add_argument("name", metavar="NAME")
    _add_json(history, "print JSON")

    export = _command(commands, "export", "write a model to an archive")
    export.add_argument("model", metavar="MODEL", help=MODEL)
    export.add_argument("target", metavar="TARGET", help="a file, a folder or s3://BUCKET/KEY")
    export.add_argument("--overwrite", action="store_true", help="replace TARGET if it exists")

    load = _command(commands, "import", "check an exported model, and store it")
    load.add_argument("source", metavar="SOURCE", help="a file, a model folder or s3://BUCKET/KEY")

    delete = _command(commands, "delete", "delete one version that no alias points to")
    delete.add_argument("model", metavar="NAME:VERSION")


def _command(group: "Commands", name: str, purpose: str) -> argparse.ArgumentParser:
    command = group.add_parser(name, help=purpose, description=purpose)
    command.set_defaults(command=name)
    return command


def _add_json(command: argparse.ArgumentParser, purpose: str) -> None:
    command.add_argument("--json", dest="as_json", action="store_true", help=purpose)


def _add_texts(command: argparse.ArgumentParser, starter: str) -> None:
    command.add_argument(
        "texts", nargs="*", metavar="TEXT", help="default: each line of standard input"
    )
    command.add_argument("--model", default=starter, help=f"{MODEL} (default: {starter})")
    _add_json(command, "print one JSON result a line")


def _add_explain(command: argparse.ArgumentParser, purpose: str) -> None:
    command.add_argument("--explain", action="store_true", help=purpose)


def _add_top_k(command: argparse.ArgumentParser) -> None:
    command.add_argument("--top-k", type=int, metavar="K", help="give the K likeliest labels")


def _add_summary_options(command: argparse.ArgumentParser) -> None:
    _add_limits(command)
    command.add_argument(
        "--alternatives", type=int, metavar="N", help="give up to N candidates, with scores"
    )


def _add_limits(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("summary length")
    group.add_argument("--min-words", type=int, metavar="N", help="a maximum wins over it")
    group.add_argument("--max-words", type=int, metavar="N", help="never exceeded")
    group.add_argument("--max-chars", type=int, metavar="N", help="never exceeded")


def _add_columns(command: argparse.ArgumentParser, answers: bool = True) -> None:
    group = command.add_argument_group(
        "columns", "each a name, or a position from 1; obvious names are found unasked"
    )
    group.add_argument("--text-column", action="append", metavar="C", help="repeat to join several")
    # A batch job has no use for these, but takes them, so that one set of flags serves all.
    group.add_argument(
        "--summary-column",
        action="append",
        metavar="C",
        help="repeat to evaluate against several" if answers else argparse.SUPPRESS,
    )
    group.add_argument("--label-column", metavar="C", help=None if answers else argparse.SUPPRESS)
    group.add_argument(
        "--label-separator",
        metavar="S",
        help="what parts several labels in a cell, such as '|'" if answers else argparse.SUPPRESS,
    )
    group = command.add_argument_group("layout", "each is worked out unless it is given")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1252 or utf-16")
    group.add_argument("--separator", metavar="S", help="one character, or the word tab or none")
    group.add_argument(
        "--quotes", action=argparse.BooleanOptionalAction, help="whether quotes enclose cells"
    )
    header = group.add_mutually_exclusive_group()
    header.add_argument("--header-row", type=int, metavar="N", help="the line of the column names")
    header.add_argument("--no-header", dest="header_row", action="store_const", const=0)
    group.add_argument("--sheet", metavar="NAME", help="of a workbook")


def _add_served_models(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("models", "each may be repeated; default: both starters")
    group.add_argument("--summarizer", action="append", metavar="MODEL", help=MODEL)
    group.add_argument("--classifier", action="append", metavar="MODEL", help=MODEL)
