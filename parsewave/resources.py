"""The folders that ship beside the code."""

from pathlib import Path


def shipped(folder: str) -> Path:
    """Inside the package in a wheel, and next to it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder
