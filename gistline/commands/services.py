"""The commands that serve models, or pack them to be served."""

import logging
from typing import Any

import gistline

log = logging.getLogger("gistline")


def serve(**options: Any) -> None:
    from gistline import deployment

    deployment.serve(**options)


def build(**named: list[str] | None) -> None:
    tag = gistline.build(**named)
    log.info(f"Run it with: bentoml serve {tag}")
    print(tag)
