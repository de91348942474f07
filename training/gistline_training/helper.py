"""One more process of a team. Its node's first process starts it, and pipes it the learner."""

import os
import pickle
import sys
import threading
from contextlib import suppress

from gistline_models.errors import GistlineError
from gistline_training.fitting import fit


def _leave_with_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    team, learner, seed, terms = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_leave_with_the_parent, daemon=True).start()
    print("ready", flush=True)
    with suppress(GistlineError, KeyboardInterrupt):  # the first process tells the user
        fit(learner, [], None, seed, lambda _: None, team=team, terms=terms)
