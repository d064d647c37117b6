from pathlib import Path
from typing import Annotated

from typer import Argument


def keys(folder: Annotated[Path, Argument(metavar="DIR", help="A new folder.")]) -> None:
    """Make the keys by which a session and a worker know each other."""
    from parsewave.cli.terminal import console
    from parsewave.nodes.remote.link import make_keys

    make_keys(folder)
    console.print(f"Copy {folder} to the second machine, and to no other.")
