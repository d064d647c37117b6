"""`cleaning.safetensors`: the matrices as tensors, and the rest of each run's cleaning as JSON."""

import json
from pathlib import Path

import safetensors.numpy

from parsewave.eeg.preparation import Cleaning


def write_cleanings(path: Path, cleanings: list[Cleaning]) -> None:
    """The first run's tensors have plain names, and later ones' start with `run2/` and so on."""
    tensors = {
        _prefix(number) + name: matrix
        for number, cleaning in enumerate(cleanings, 1)
        for name, matrix in cleaning.matrices.items()
    }
    runs = [vars(cleaning) | {"matrices": list(cleaning.matrices)} for cleaning in cleanings]
    path.write_bytes(safetensors.numpy.save(tensors, {"runs": json.dumps(runs)}))


def read_cleanings(path: Path) -> list[Cleaning]:
    with safetensors.safe_open(path, "np") as file:
        return [
            Cleaning(
                **run
                | {"matrices": {n: file.get_tensor(_prefix(number) + n) for n in run["matrices"]}}
            )
            for number, run in enumerate(json.loads(file.metadata()["runs"]), 1)
        ]


def _prefix(run: int) -> str:
    return f"run{run}/" if run > 1 else ""
