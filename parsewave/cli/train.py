from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parsewave.cli.options import Assignments, ConfigName, OutFolder
from parsewave.errors import InputError


def train(
    kind: Annotated[str, Argument(metavar="rnng|rnng_nocomp|lstm", help="What to train.")],
    treebanks: Annotated[list[Path], Argument(help="Penn-style files, or folders of them.")],
    out: OutFolder,
    dev: Annotated[
        list[Path] | None,
        Option(metavar="TREEBANK", help="Trees for early stopping.  [default: every tenth]"),
    ] = None,
    epochs: Annotated[int | None, Option(help="At most this many passes.")] = None,
    seed: Annotated[int | None, Option(help="Fixes all randomness.")] = None,
    device: Annotated[str | None, Option(help="A torch device, such as cpu or cuda.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the last whole epoch.")] = False,
    config: ConfigName = None,
    assignments: Assignments = None,
) -> None:
    """Train a language model on a treebank."""
    from typing import get_args

    from parsewave.cli.terminal import console, progress_bar
    from parsewave.models.architecture import Kind
    from parsewave.pipelines.config import load_config

    kinds: dict[str, Kind] = {name: name for name in get_args(Kind)}
    if kind not in kinds:
        raise InputError(f"Cannot train '{kind}'. Choose from {', '.join(kinds)}.")
    options = {"training.epochs": epochs, "training.seed": seed, "training.device": device}
    settings = load_config(config, assignments or (), options)

    from parsewave.nodes.batch.training import train_model

    line = "Epoch {}: perplexity {:.1f} in training, {:.1f} held out; {:.0f} words per CPU-second"
    with progress_bar("Training", settings.training.epochs) as advance:
        kept = train_model(
            kinds[kind],
            settings.training,
            treebanks,
            dev or [],
            out,
            language=settings.language,
            resume=resume,
            on_progress=advance,
            on_epoch=lambda epoch: console.print(line.format(*epoch)),
        )
    console.print(f"Kept epoch {kept.number}. Use it with --model {out}")
