"""Says how to install an optional part of gistline."""

import json
import shlex
import sys
from collections.abc import Iterable
from importlib.metadata import distribution
from importlib.util import find_spec

from gistline_models.errors import GistlineError


def require_extra(extra: str, modules: Iterable[str], purpose: str) -> None:
    if not all(map(find_spec, modules)):
        raise GistlineError(
            f"{purpose} needs the {extra} extra. Install it:\n{_install_command(extra)}"
        )


def _install_command(extra: str) -> str:
    """Installs from where this copy came from: the name alone could be another's on PyPI."""
    origin = json.loads(distribution("gistline").read_text("direct_url.json") or "{}")
    requirement = f"gistline[{extra}]"
    if vcs := origin.get("vcs_info"):
        url = origin["url"].replace("file:///", "file://localhost/")  # older pips want a host
        requirement += f" @ {vcs['vcs']}+{url}@{vcs['commit_id']}"
    elif origin:
        requirement += f" @ {origin['url']}"
    editable = ["-e"] * origin.get("dir_info", {}).get("editable", False)
    return shlex.join([sys.executable, "-m", "pip", "install", *editable, requirement])
