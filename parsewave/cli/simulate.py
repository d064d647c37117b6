from pathlib import Path
from typing import Annotated

from typer import Option

from parsewave.cli.options import Assignments, ConfigName, Jobs, OutFolder, Transcript


def simulate(
    out: OutFolder,
    layout: Annotated[
        str, Option(metavar="bids|alice", help="How the files are laid out.")
    ] = "bids",
    participants: Annotated[int | None, Option(metavar="N", help="[default: 12]")] = None,
    words: Annotated[
        Path | None, Option(metavar="TABLE", help="Words with onsets.  [default: the demo's story]")
    ] = None,
    text: Transcript = None,
    seed: Annotated[int | None, Option(help="Fixes all randomness.")] = None,
    jobs: Jobs = None,
    config: ConfigName = None,
    assignments: Assignments = None,
) -> None:
    """Write a study of simulated EEG with known effects."""
    from parsewave.cli.terminal import console, progress_bar
    from parsewave.pipelines.config import load_config
    from parsewave.pipelines.simulate import simulate_study

    options = {"simulation.participants": participants, "simulation.seed": seed}
    settings = load_config(
        config, assignments or (), options | {"run.words": words, "run.text": text}
    )
    with progress_bar("Simulating", settings.simulation.participants) as advance:
        for _ in simulate_study(settings, layout, out, jobs):
            advance()
    console.print(f"Wrote {settings.simulation.participants} simulated participants to {out}")
