"""EEG responses to the work of an incremental parser: live, in replay and in batch."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from parsewave.errors import InputError, ParsewaveError
    from parsewave.models.language_model import load_model
    from parsewave.pipelines.analyze import analyze
    from parsewave.pipelines.metrics import metrics
    from parsewave.stats.permutation import cluster_test

__version__ = "0.2.0"
__all__ = ["InputError", "ParsewaveError", "analyze", "cluster_test", "load_model", "metrics"]

_HOMES = {
    "InputError": "parsewave.errors",
    "ParsewaveError": "parsewave.errors",
    "analyze": "parsewave.pipelines.analyze",
    "cluster_test": "parsewave.stats.permutation",
    "load_model": "parsewave.models.language_model",
    "metrics": "parsewave.pipelines.metrics",
}


def __getattr__(name: str) -> Any:
    """Public names are imported on first use, so that `--help` answers at once."""
    if name not in _HOMES:
        raise AttributeError(f"module 'parsewave' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)
