"""The commands of the registry."""

import json
from typing import Any

import yaml

import gistline
from gistline.commands.tables import print_table


def list_models(as_json: bool) -> None:
    models = gistline.list_models()
    if as_json:
        print(json.dumps(models))
        return
    rows = [["MODEL", "TASK", "CREATED (UTC)", "ALIASES", "DEV SCORES"]]
    for model in models:
        scores = "  ".join(f"{name} {value:.1f}" for name, value in model["scores"].items())
        created = model["created"][:16].replace("T", " ")
        rows.append([model["model"], model["task"], created, ",".join(model["aliases"]), scores])
    print_table(rows)


def show_model(model: str, as_json: bool) -> None:
    shown = gistline.show_model(model)
    if as_json:
        print(json.dumps(shown))
    else:
        print(yaml.safe_dump(shown, sort_keys=False, allow_unicode=True), end="")


def compare(a: str, b: str, file: str, as_json: bool, **options: Any) -> None:
    from gistline.scoring import compare_on
    from gistline.tables.table import Reading

    comparison = compare_on(a, b, file, Reading.taken_from(options))
    print(json.dumps(comparison.as_dict()) if as_json else comparison.as_text())


def history(name: str, as_json: bool) -> None:
    changes = gistline.alias_history(name)
    if as_json:
        print(json.dumps(changes))
        return
    fields = ("at", "alias", "action", "previous", "version")
    rows = [[change[field] or "-" for field in fields] for change in changes]
    print_table([["WHEN", "ALIAS", "ACTION", "FROM", "TO"], *rows])
