"""The commands for choosing and preparing a preset."""

import json
from typing import Any

import yaml

import gistline
from gistline.commands.tables import print_table
from gistline_models.errors import GistlineError
from gistline_training import configs

HEADINGS = {
    "texts_per_second": "texts/s",
    "extract_rate": "extract %",
    "unguarded_rouge1": "unguarded rouge1",
    "megabytes": "MB",
}
MEASURES = {
    "rebuilt": "Words of held-out texts that it rebuilds",
    "aligned": "Attention on the sentence that is being written",
    "copied": "Corrupted words that it copies",
    "restored": "Corrupted words that it restores",
}


def presets(name: str | None, as_json: bool) -> None:
    known = configs.presets()
    if name is None:
        rows = sorted([facts["task"], preset, facts["about"]] for preset, facts in known.items())
        print(json.dumps(known)) if as_json else print_table([["TASK", "PRESET", "MODEL"], *rows])
        return
    if name not in known:
        raise GistlineError(f'No preset "{name}". The presets: {", ".join(known)}.')
    fields = configs.read_config(known[name]["task"], name).model_dump()
    if as_json:
        print(json.dumps(fields))
    else:
        print(f"# {known[name]['about']}\n{yaml.safe_dump(fields, sort_keys=False)}", end="")


def pretrain(as_json: bool, **options: Any) -> None:
    made = gistline.pretrain(**options)
    if as_json:
        print(json.dumps(made))
        return
    for key, measure in MEASURES.items():
        if key in made:
            print(f"{measure}: {made[key]}%")
    print(made["output"])


def sweep(as_json: bool, plot: str | None, **options: Any) -> None:
    from gistline.sweeping import sweep_name  # slow to import, and `presets` needs none of it

    plot = plot or f"{sweep_name(options['task'], options['name'])}.svg"
    found = gistline.sweep(plot=plot, **options)
    if as_json:
        print(json.dumps(found))
        return
    results, baseline = found["presets"], found["baseline"]
    keys = [*(key for key in next(iter(results.values())) if key != "model"), "model"]
    rows = [
        [name, *(str(result.get(key, "")) for key in keys)]
        for name, result in [*results.items(), (baseline["name"], baseline)]
    ]
    print_table([["preset", *(HEADINGS.get(key, key) for key in keys)], *rows])
