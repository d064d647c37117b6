"""The `parsewave` command."""

import logging
import sys
from typing import Annotated

import typer

from parsewave import __version__
from parsewave.cli import (
    align,
    analyze,
    cluster,
    convert,
    delay,
    demo,
    doctor,
    evaluate,
    keys,
    live,
    metrics,
    parse,
    replay,
    resume,
    simulate,
    train,
    worker,
)
from parsewave.errors import ParsewaveError

app = typer.Typer(
    help="EEG responses to the work of an incremental parser.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    doctor.doctor,
    live.live,
    resume.resume,
    replay.replay,
    analyze.analyze,
    cluster.cluster,
    metrics.metrics,
    parse.parse,
    align.align,
    convert.convert,
    train.train,
    evaluate.evaluate,
    simulate.simulate,
    delay.delay,
    worker.worker,
    keys.keys,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"parsewave {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    logging.basicConfig(format="%(levelname)s: %(message)s")


def main() -> None:
    try:
        app(prog_name="parsewave")
    except ParsewaveError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(
            f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}"
        )
