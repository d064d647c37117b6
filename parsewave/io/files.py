"""Checks that every reader and writer shares."""

from pathlib import Path

from parsewave.errors import InputError


def require_file(path: Path) -> Path:
    if not path.is_file():
        raise InputError(
            f"{path} is a folder, not a file." if path.is_dir() else f"{path} does not exist."
        )
    return path


def read_text(path: Path) -> str:
    try:
        text = require_file(path).read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8. Save it as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text


def require_new(path: Path) -> Path:
    """Results are never written over anything. An empty folder counts as new."""
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise InputError(f"{path} already exists, and is left as it is. Choose another --out.")
    return path
