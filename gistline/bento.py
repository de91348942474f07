"""The service as BentoML imports it: `gistline.bento:Gistline`."""

import sys
from pathlib import Path

# A Bento holds the code in the checkout's layout, and runs its own copy, not an installed one.
# BentoML imports from inside the Bento's folder. This file may still be the installed one, since
# BentoML first tries the tag `gistline:VERSION` as a module.
for _layer in ("models", "service"):
    _folder = Path.cwd() / _layer
    if (_folder / f"gistline_{_layer}").is_dir():
        sys.path.insert(0, str(_folder))

from gistline_service.service import Gistline  # noqa: E402

__all__ = ["Gistline"]
