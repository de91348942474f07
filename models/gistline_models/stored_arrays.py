"""Keeps a dataclass of arrays in one file."""

from pathlib import Path
from typing import Self

import numpy as np


class StoredArrays:
    def write(self, file: Path) -> None:
        np.savez_compressed(file, **vars(self))

    @classmethod
    def read(cls, file: Path) -> Self:
        with np.load(file, allow_pickle=False) as arrays:
            return cls(**arrays)
