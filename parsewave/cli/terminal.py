"""Progress and messages, all on stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Protocol

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)

if TYPE_CHECKING:
    from parsewave.eeg.quality import Finding

_LEVEL_STYLES = {"ok": "", "warning": "yellow", "failed": "bold red"}
# Users' words and paths are never read as markup.
_plain_console = partial(Console, markup=False, highlight=False, emoji=False, soft_wrap=True)
console = _plain_console(stderr=True)


def printable(text: str) -> str:
    """Text from a stream must not steer the terminal."""
    return "".join(filter(str.isprintable, text))


def show_finding(finding: "Finding", on_stdout: bool = False) -> None:
    line = printable(f"{finding.level:8}{finding.subject:10} {finding.text}")
    (_plain_console() if on_stdout else console).print(line, style=_LEVEL_STYLES[finding.level])


class Advance(Protocol):
    def __call__(self, done: float | None = None) -> None:
        """Move on by one, or to `done`."""


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Advance]:
    with _bars() as bar:
        task = bar.add_task(label, total=total)
        yield (
            lambda done=None: (
                bar.advance(task) if done is None else bar.update(task, completed=done)
            )
        )


@contextmanager
def stages() -> Iterator[Callable[[str, int, int], None]]:
    """Takes a stage's name, its jobs done and their number. A log gets a line per stage."""
    with _bars() as bars:
        tasks: dict[str, TaskID] = {}

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total)
                if not console.is_terminal:
                    console.print(f"{stage} ({total})")
            bars.update(tasks[stage], completed=done)

        yield show


def _bars() -> Progress:
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
