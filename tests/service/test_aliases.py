import json
import random
import shutil
from datetime import UTC, datetime

import pytest

import gistline
from gistline_models.manifest import WEIGHTS, read_manifest
from gistline_service import aliases, registry
from gistline_service.upkeep import promotion
from gistline_service.upkeep.versions import save
from tests.support import ROOT, TICKETS, folder_of, run, swap_labels


def served(model):
    return gistline.show_model(model)["model"]


def test_the_commands_promote_roll_back_and_keep_a_history(variant):
    for version in ("a", "b"):
        save(variant("ship", version))
    started = datetime.now(UTC).replace(microsecond=0)
    for version in ("a", "b", "b"):
        assert run("models", "promote", f"ship:{version}", "live").stdout == f"ship:{version}\n"
    assert run("classify", "--model", "ship@live", "a").returncode == 0
    assert run("models", "rollback", "ship", "live").stdout == "ship:a\n"
    refused = run("models", "rollback", "ship", "live")
    assert (refused.returncode, "no earlier version" in refused.stderr) == (1, True)

    changes = json.loads(run("models", "history", "ship", "--json").stdout)
    assert [(change["action"], change["previous"], change["version"]) for change in changes] == [
        ("promote", None, "a"),
        ("promote", "a", "b"),
        ("rollback", "b", "a"),
    ]
    assert all(started <= datetime.fromisoformat(c["at"]) <= datetime.now(UTC) for c in changes)
    shown = gistline.show_model("ship@live")
    assert (shown["aliases"], shown["history"]) == (["live"], changes)
    [line] = [
        line
        for line in run("models", "list").stdout.splitlines()
        if "live" in line.split() and line.startswith("ship")
    ]
    assert line.startswith("ship:a ")


def test_any_run_of_changes_behaves_as_a_stack_for_each_alias(variant):
    versions, rng = "abc", random.Random(0)
    for version in versions:
        save(variant("stack", version))
    stacks = {"x": [], "y": []}
    for _ in range(60):
        alias, draw = rng.choice("xy"), rng.random()
        stack = stacks[alias]
        if draw < 0.5 or not stack:
            version = rng.choice(versions)
            gistline.promote(f"stack:{version}", alias)
            stack += [version] * (stack[-1:] != [version])
        elif draw > 0.95:
            gistline.unalias("stack", alias)
            stack.clear()
        elif len(stack) > 1:
            stack.pop()
            assert gistline.rollback("stack", alias) == f"stack:{stack[-1]}"
        assert aliases.history("stack").current == {a: s[-1] for a, s in stacks.items() if s}


def test_a_rollback_passes_over_a_deleted_version_and_refuses_a_damaged_one(variant):
    for version in "abcd":
        save(variant("back", version))
        gistline.promote(f"back:{version}", "live")
    gistline.delete_model("back:c")
    assert gistline.rollback("back", "live") == "back:b"
    (folder_of("back:a") / "tokenizer.json").write_text("{}")
    with pytest.raises(gistline.GistlineError, match="back:a is damaged"):
        gistline.rollback("back", "live")
    assert served("back@live") == "back:b"


@pytest.mark.parametrize("file", [WEIGHTS, "classify.onnx", "student.onnx"])
def test_a_version_that_is_cut_short_is_not_promoted(variant, file):
    name = f"cut-{file}"
    for version in ("old", "new"):
        save(variant(name, version))
    gistline.promote(f"{name}:old", "live")
    damaged = folder_of(f"{name}:new") / file
    damaged.write_bytes(damaged.read_bytes()[:-100])
    with pytest.raises(gistline.GistlineError, match=f"damaged.*{file}"):
        gistline.promote(f"{name}:new", "live")
    assert served(f"{name}@live") == f"{name}:old"


def test_a_version_that_does_not_give_its_saved_answers_is_not_promoted(variant):
    manifest = read_manifest(folder := variant("drift", "v1"))
    probe = manifest.probes[0]
    wrong = probe.model_copy(update={"chances": dict.fromkeys(probe.chances, 2.0)})
    manifest.model_copy(update={"probes": [wrong]}).write(folder)
    save(folder)
    with pytest.raises(gistline.GistlineError, match="answers differently"):
        gistline.promote("drift", "live")
    assert gistline.alias_history("drift") == []


def test_the_gate_refuses_only_a_significantly_worse_model(variant, tmp_path):
    save(variant("gated", "good"))
    save(variant("gated", "same"))
    save(swap_labels(variant("gated", "bad")))
    with pytest.raises(gistline.GistlineError, match="Cannot read"):
        gistline.promote("gated:bad", "live", gate=tmp_path / "typo.csv")
    for version in ("bad", "good", "same"):
        gistline.promote(f"gated:{version}", "live", gate=TICKETS)
    refused = run("models", "promote", "gated:bad", "live", "--gate", TICKETS)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "significantly worse than gated:same" in refused.stderr
    assert served("gated@live") == "gated:same"


def test_a_gate_does_not_count_against_a_version_that_was_replaced_meanwhile(variant):
    for version in "abc":
        save(variant("race", version))
    gistline.promote("race:a", "live")
    with pytest.raises(gistline.GistlineError, match="moved while the gate ran"):
        promotion.promote(
            registry.find("race:b"), "live", lambda _: gistline.promote("race:c", "live")
        )
    assert served("race@live") == "race:c"


@pytest.mark.parametrize(
    ("action", "arguments", "cause"),
    [
        (gistline.promote, ("desk", "Live!"), "cannot name an alias"),
        (gistline.promote, ("starter-classifier", "live"), "comes with the package"),
        (gistline.promote, (ROOT / "tests/format2/classifier", "live"), "models import"),
        (gistline.load, ("desk@nope",), 'no alias "nope"'),
        (gistline.load, ("desk@",), 'no alias ""'),
        (gistline.load, ("starter-classifier@live",), "no alias"),
        (gistline.rollback, ("desk", "nope"), 'no alias "nope"'),
        (gistline.rollback, ("../desk", "live"), "no model"),
        (gistline.alias_history, ("desk:latest",), "name alone"),
    ],
)
def test_a_wrong_request_names_its_cause(desk, action, arguments, cause):
    with pytest.raises(gistline.GistlineError, match=cause):
        action(*arguments)


def test_a_format_1_history_opens_and_a_newer_one_is_left_alone(variant):
    for version in ("v1", "v2", "v3"):
        save(variant("kept", version))
    file = shutil.copy(ROOT / "tests" / "format1" / "aliases.json", aliases.file_of("kept"))
    assert aliases.history("kept").current == {"production": "v3"}
    assert gistline.rollback("kept", "production") == "kept:v1"

    for content, cause in (('{"format_version": 2}', "newer gistline"), ("{", "damaged")):
        file.write_text(content)
        with pytest.raises(gistline.GistlineError, match=cause):
            gistline.promote("kept:v2", "production")
        assert file.read_text() == content
        assert cause in run("models", "list").stderr
    file.unlink()
