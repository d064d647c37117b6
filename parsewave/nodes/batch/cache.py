"""Results of batch steps, kept on disk under a key made from everything that they depend on."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from parsewave import __version__


def key_of(*inputs: object) -> str:
    """Inputs are plain data: settings, dataclasses, arrays, paths, and collections of them."""

    def plain(value: Any) -> object:
        if isinstance(value, np.ndarray):
            return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        if isinstance(value, frozenset):
            return sorted(value)
        return str(value) if isinstance(value, Path) else vars(value)

    return hashlib.sha256(json.dumps([__version__, inputs], default=plain).encode()).hexdigest()


def file_stamps(paths: Iterable[Path]) -> list[tuple[str, int, int]]:
    """Name, size and time of change: hashing gigabytes would cost as much as analysing them."""
    return [
        (str(p.resolve()), p.stat().st_size, p.stat().st_mtime_ns)
        for p in sorted(paths)
        if p.is_file()
    ]


class Stored:
    """One file of named arrays, which are read one at a time, and a note in JSON."""

    def __init__(self, path: Path, key: str) -> None:
        self.path, self.key = path, key

    def is_current(self) -> bool:
        try:
            with safetensors.safe_open(self.path, "np") as file:
                return bool(file.metadata()["key"] == self.key)
        except (FileNotFoundError, safetensors.SafetensorError):
            return False

    def write(self, arrays: Mapping[str, np.ndarray], note: object = None) -> None:
        """All or nothing, so that an interrupted run leaves no half result."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.path.with_suffix(".partial")
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        safetensors.numpy.save_file(
            contiguous, partial, {"key": self.key, "note": json.dumps(note)}
        )
        partial.replace(self.path)

    def note(self) -> Any:
        with safetensors.safe_open(self.path, "np") as file:
            return json.loads(file.metadata()["note"])

    def __getitem__(self, name: str) -> np.ndarray:
        with safetensors.safe_open(self.path, "np") as file:
            return np.asarray(file.get_tensor(name))
