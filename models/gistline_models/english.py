"""The English word lists in english.toml."""

import tomllib
from pathlib import Path

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

COPY_ONLY = frozenset(_LISTS["copy_only"].split())
SCALES = frozenset(_LISTS["scales"].split())
NEGATIONS = frozenset(_LISTS["negations"].split())
CLAUSE_BREAKS = frozenset(_LISTS["clause_breaks"].split())
DANGLERS = frozenset(_LISTS["danglers"].split())
