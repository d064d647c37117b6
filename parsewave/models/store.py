"""A trained model on disk: a folder with `model.json` and `weights.safetensors`."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from parsewave.errors import InputError, spelling_hint
from parsewave.models.architecture import Architecture
from parsewave.models.vocabulary import Vocabulary

FORMAT_VERSION = 1
PARSEC = "parsec"
BUNDLED = Path(__file__).parent / "bundled"
_DESCRIPTION, _WEIGHTS = "model.json", "weights.safetensors"


@dataclass(frozen=True)
class StoredModel:
    shape: Architecture
    vocabulary: Vocabulary
    weights: dict[str, np.ndarray]
    """float32, named as in the torch module."""


def save_model(folder: Path, model: StoredModel, training: dict[str, Any]) -> None:
    description = {
        "architecture": asdict(model.shape),
        "training": training,
        "vocabulary": asdict(model.vocabulary),
    }
    write_model(folder, description, model.weights)


def write_model(folder: Path, description: dict[str, Any], weights: dict[str, np.ndarray]) -> None:
    """Weights are stored in half precision. The description comes last: it marks a whole model."""
    halves = {name: weight.astype(np.float16, order="C") for name, weight in weights.items()}
    (folder / _WEIGHTS).write_bytes(safetensors.numpy.save(halves))
    text = json.dumps({"format": FORMAT_VERSION} | description, ensure_ascii=False)
    (folder / _DESCRIPTION).write_text(text, "utf-8")


def is_model(folder: Path) -> bool:
    return (folder / _DESCRIPTION).is_file()


def find_model(name: str | Path) -> Path:
    """The folder of a bundled model, or of one given by its path."""
    bundled = sorted(folder.name for folder in BUNDLED.glob("*") if is_model(folder))
    if name in bundled:
        return BUNDLED / name
    if is_model(Path(name)):
        return Path(name)
    raise InputError(
        f"'{name}' is neither a bundled model ({', '.join(bundled)}) "
        f"nor a folder with a {_DESCRIPTION}.{spelling_hint(str(name), bundled)}"
    )


def is_parsec(name: str | Path) -> bool:
    with _described(find_model(name)) as description:
        return bool(description.get("kind") == PARSEC)


def read_model(name: str | Path) -> StoredModel:
    with opened_model(name) as (description, weights):
        if description.get("kind") == PARSEC:
            raise InputError(f"{name} is a PARSEC model, and this needs an RNNG or an LSTM.")
        return StoredModel(
            Architecture(**description["architecture"]),
            Vocabulary(**description["vocabulary"]),
            weights,
        )


@contextmanager
def opened_model(name: str | Path) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """Its description and float32 weights. Whatever the block finds missing counts as damage."""
    folder = find_model(name)
    with _described(folder) as description:
        weights = safetensors.numpy.load_file(folder / _WEIGHTS)
        yield description, {name: weight.astype(np.float32) for name, weight in weights.items()}


@contextmanager
def _described(folder: Path) -> Iterator[dict[str, Any]]:
    try:
        description = json.loads((folder / _DESCRIPTION).read_text("utf-8"))
        if description["format"] > FORMAT_VERSION:
            raise InputError(f"The model in {folder} needs a newer parsewave.")
        yield description
    except InputError:
        raise
    except (ValueError, SafetensorError, KeyError, TypeError) as error:
        raise InputError(f"The model in {folder} is damaged: {error!r}") from None


def model_hash(name: str | Path) -> str:
    """SHA-256 of the description and the weights."""
    folder = find_model(name)
    content = (folder / _DESCRIPTION).read_bytes() + (folder / _WEIGHTS).read_bytes()
    return hashlib.sha256(content).hexdigest()
