"""Says how to install an optional part of gistline."""

import json
import shlex
import sys
from collections.abc import Iterable
from importlib.metadata import distribution
from importlib.util import find_spec
from urllib.parse import unquote, urlsplit

from gistline_models.errors import GistlineError


def require_extra(extra: str, modules: Iterable[str], purpose: str) -> None:
    if not all(map(find_spec, modules)):
        command = shlex.join(_install_command(extra))
        raise GistlineError(f"{purpose} needs the {extra} extra. Install it:\n{command}")


def _install_command(extra: str) -> list[str]:
    """Installs from where this copy came from: the name alone could be another's on PyPI."""
    origin = json.loads(distribution("gistline").read_text("direct_url.json") or "{}")
    pip, requirement = [sys.executable, "-m", "pip", "install"], f"gistline[{extra}]"
    if vcs := origin.get("vcs_info"):
        url = origin["url"].replace("file:///", "file://localhost/")  # older pips want a host
        requirement += f" @ {vcs['vcs']}+{url}@{vcs['commit_id']}"
    elif origin.get("dir_info", {}).get("editable"):
        # Older pips take no name and URL after -e.
        return [*pip, "-e", f"{unquote(urlsplit(origin['url']).path)}[{extra}]"]
    elif origin:
        requirement += f" @ {origin['url']}"
    return [*pip, requirement]
