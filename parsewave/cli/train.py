from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from parsewave.cli.options import Assignments, ConfigName, Jobs, OutFolder, Treebanks
from parsewave.errors import InputError

if TYPE_CHECKING:
    from parsewave.pipelines.config import Config


def train(
    kind: Annotated[str, Argument(metavar="rnng|rnng_nocomp|lstm|parsec", help="What to train.")],
    treebanks: Treebanks,
    out: OutFolder,
    dev: Annotated[
        list[Path] | None,
        Option(
            metavar="TREEBANK", help="Held out, for early stopping.  [default: every tenth tree]"
        ),
    ] = None,
    lexicon: Annotated[
        Path | None, Option(metavar="FILE", help="For PARSEC: the words' features.")
    ] = None,
    jobs: Jobs = None,
    epochs: Annotated[int | None, Option(help="At most this many passes.")] = None,
    seed: Annotated[int | None, Option(help="Fixes all randomness.")] = None,
    device: Annotated[str | None, Option(help="A torch device, such as cpu or cuda.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the last whole epoch.")] = False,
    config: ConfigName = None,
    assignments: Assignments = None,
) -> None:
    """Train a language model on a treebank, or PARSEC on example parses."""
    from typing import get_args

    from parsewave.cli.terminal import console, progress_bar
    from parsewave.models.architecture import Kind
    from parsewave.pipelines.config import load_config

    kinds: dict[str, Kind] = {name: name for name in get_args(Kind)}
    if kind == "parsec":
        if epochs is not None or device or resume:
            raise InputError("--epochs, --device and --resume are not for PARSEC.")
        if lexicon is None:
            raise InputError("PARSEC needs --lexicon, a file with its words' features.")
        settings = load_config(config, assignments or (), {"parsec.seed": seed})
        _train_parsec(settings, treebanks, lexicon, dev or [], out, jobs)
        return
    if kind not in kinds:
        raise InputError(f"Cannot train '{kind}'. Choose from {', '.join(kinds)}, parsec.")
    if lexicon or jobs:
        raise InputError("--lexicon and --jobs are for PARSEC only.")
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


def _train_parsec(
    config: "Config",
    examples: list[Path],
    lexicon: Path,
    dev: list[Path],
    out: Path,
    jobs: int | None,
) -> None:
    from parsewave.cli.terminal import console, progress_bar
    from parsewave.models.parsec.modules import MODULES
    from parsewave.models.parsec.stored import StoredModule
    from parsewave.nodes.batch.parsec_training import train_parsec

    with progress_bar("Training", len(MODULES)) as advance:

        def show(name: str, module: StoredModule) -> None:
            units = ", ".join(f"{count} {kind}" for kind, count in module.units.items())
            console.print(f"{name.capitalize()}: hidden units {units}")
            advance()

        train_parsec(
            config.parsec,
            examples,
            lexicon,
            dev,
            out,
            language=config.language,
            n_jobs=jobs,
            on_module=show,
        )
    console.print(f"Use it with --model {out}")
