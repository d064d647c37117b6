"""A trained PARSEC parser on disk, in the two files that every model has."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from parsewave.models.parsec.lexicon import Lexicon
from parsewave.models.parsec.modules import MODULES, UNIT_TYPES
from parsewave.models.parsec.settings import ParsecSettings
from parsewave.models.store import PARSEC, opened_model, write_model


@dataclass(frozen=True)
class StoredModule:
    labels: list[str]
    units: dict[str, int]
    """How many hidden units of each type it grew, in their order."""
    weights: dict[str, np.ndarray]


@dataclass(frozen=True)
class StoredParsec:
    settings: ParsecSettings
    lexicon: Lexicon
    features: list[str]
    """The rows of each module's `features` weights."""
    modules: dict[str, StoredModule]
    pitch_weights: dict[str, np.ndarray]
    """Of Mood's pitch units."""


def save_parsec(folder: Path, model: StoredParsec, training: dict[str, Any]) -> None:
    groups = {name: module.weights for name, module in model.modules.items()}
    weights = {
        f"{group}/{name}": weight
        for group, members in (groups | {"pitch": model.pitch_weights}).items()
        for name, weight in members.items()
    }
    description = {
        "kind": PARSEC,
        "language": model.lexicon.language,
        "settings": model.settings.model_dump(),
        "training": training,
        "modules": {n: {"labels": m.labels, "units": m.units} for n, m in model.modules.items()},
        "features": model.features,
        "lexicon": {word: " ".join(names) for word, names in model.lexicon.entries.items()},
    }
    write_model(folder, description, weights)


def read_parsec(name: str | Path) -> StoredParsec:
    with opened_model(name) as (description, weights):

        def group(prefix: str) -> dict[str, np.ndarray]:
            return {n.removeprefix(prefix): w for n, w in weights.items() if n.startswith(prefix)}

        settings = ParsecSettings(**description["settings"])
        entries = {word: names.split() for word, names in description["lexicon"].items()}
        modules = {
            name: StoredModule(**description["modules"][name], weights=group(f"{name}/"))
            for name in MODULES
        }
        for name, module in modules.items():
            if len(module.weights["features"]) != len(description["features"]) or any(
                f"{UNIT_TYPES[kind].name}.reads" not in module.weights for kind in module.units
            ):
                raise ValueError(f"the weights of {name} do not fit its description")
        lexicon = Lexicon(entries, description["language"], settings.spelling)
        return StoredParsec(settings, lexicon, description["features"], modules, group("pitch/"))
