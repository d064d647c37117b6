"""Progress and messages, all on stderr."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

# Users' words and paths are never read as markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Advance(Protocol):
    def __call__(self, done: float | None = None) -> None:
        """Move on by one, or to `done`."""


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Advance]:
    columns = (
        TextColumn(label, markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=total)
        yield (
            lambda done=None: (
                bar.advance(task) if done is None else bar.update(task, completed=done)
            )
        )
