"""Kills writers of a new store, and checks after each kill that the store is whole.

python -m benchmarks.store_kills MODEL_FOLDER TIMED_KILLS
"""

import itertools
import json
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

NAME, WRITERS, ROUNDS = "desk", 3, 4
CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir", "shutil.copyfile"}

Action = Callable[[], object]


def fork(action: Action) -> int:
    if not (child := os.fork()):
        try:
            action()
            os._exit(0)
        except BaseException as error:
            print(repr(error), file=sys.stderr)
            os._exit(1)
    return child


def was_killed(child: int) -> bool:
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0


def dying_before(change: int, action: Action) -> None:
    """Dies just before that many changes to files have been made."""
    counted = itertools.count(1)

    def hook(event: str, arguments: tuple) -> None:
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in CHANGES) and next(counted) == change:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)
    action()


class Trial:
    def __init__(self, model: Path, scratch: Path) -> None:
        os.environ["BENTOML_HOME"] = str(scratch / "home")
        import gistline  # only now, since BentoML settles on a store when it is imported
        from gistline_service.upkeep import versions

        self.gistline, self.versions, self.scratch = gistline, versions, scratch
        self.folder, self.numbers = shutil.copytree(model, scratch / "model"), itertools.count()
        self.kept = [self.store(), self.store()]
        gistline.promote(self.kept[0], "live")

    def renamed(self, folder: Path, version: str) -> Path:
        fields = json.loads((folder / "manifest.json").read_bytes())
        fields |= {"name": NAME, "version": version}
        (folder / "manifest.json").write_text(json.dumps(fields))
        return folder

    def fresh(self) -> Path:
        return self.renamed(self.folder, f"v{next(self.numbers)}")

    def store(self) -> str:
        return self.gistline.import_model(self.fresh())

    @contextmanager
    def checked(self, kind: str) -> Iterator[Action]:
        api = self.gistline
        live = api.show_model(f"{NAME}@live")["model"]
        [other] = set(self.kept) - {live}
        if kind == "save":
            yield partial(self.versions.save, self.fresh())
        elif kind == "import":
            archive = api.export_model(self.fresh(), self.scratch / "a.tar", overwrite=True)
            yield partial(api.import_model, archive)
        elif kind == "delete":
            yield partial(api.delete_model, self.store())
        else:
            yield partial(api.promote, other, "live")
        assert api.show_model(f"{NAME}@live")["model"] in (
            self.kept if kind == "promote" else [live]
        )
        for tag in set(self.check_whole()) - set(self.kept):
            api.delete_model(tag)

    def check_whole(self) -> list[str]:
        import bentoml

        stored = [model for model in self.gistline.list_models() if model["source"] == "store"]
        tags = [model["model"] for model in stored]
        assert sorted(tags) == sorted(str(model.tag) for model in bentoml.models.list())
        assert set(self.kept) <= set(tags)
        for tag in [NAME, *tags]:
            self.versions.check_whole(Path(self.gistline.show_model(tag)["folder"]))
        return tags

    def at_every_change(self, kind: str) -> int:
        for change in itertools.count(1):
            with self.checked(kind) as action:
                killed = was_killed(fork(partial(dying_before, change, action)))
            if not killed:
                return change - 1
        raise AssertionError

    def at_random(self, kills: int) -> int:
        rng, seconds, landed = random.Random(0), {}, 0
        for kind in itertools.cycle(["save", "promote", "import"]):
            if landed == kills:
                return landed
            with self.checked(kind) as action:
                started, child = time.monotonic(), fork(action)
                if kind in seconds:
                    time.sleep(rng.random() * seconds[kind])
                    os.kill(child, signal.SIGKILL)
                landed += was_killed(child)
                seconds.setdefault(kind, time.monotonic() - started)
        raise AssertionError

    def several_writers(self) -> int:
        def write(writer: int) -> None:
            folder = shutil.copytree(self.folder, self.scratch / f"writer{writer}")
            for number in range(ROUNDS):
                tag = self.gistline.import_model(self.renamed(folder, f"w{writer}-{number}"))
                self.gistline.promote(tag, "shared")

        children = [fork(partial(write, writer)) for writer in range(WRITERS)]
        assert not any(list(map(was_killed, children)))
        assert len(self.check_whole()) == len(self.kept) + WRITERS * ROUNDS
        changes = [c for c in self.gistline.alias_history(NAME) if c["alias"] == "shared"]
        assert all(b["previous"] == a["version"] for a, b in itertools.pairwise(changes))
        return len(changes)


def main(model: str, timed_kills: str) -> None:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"  # its threads do not survive a fork
    with tempfile.TemporaryDirectory() as scratch:
        tempfile.tempdir = scratch
        trial = Trial(Path(model), Path(scratch))
        counts = {k: trial.at_every_change(k) for k in ("save", "promote", "import", "delete")}
        counts |= {"random": trial.at_random(int(timed_kills)), "shared": trial.several_writers()}
        print(json.dumps(counts | {"left": len(os.listdir(Path(scratch, "home", "tmp")))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
