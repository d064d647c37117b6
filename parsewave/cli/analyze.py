from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parsewave.cli.options import Assignments, ConfigName, Jobs
from parsewave.errors import ParsewaveError


def analyze(
    study: Annotated[Path, Argument(help="A study's folder, or a folder of session records.")],
    out: Annotated[
        Path, Option(metavar="DIR", help="A new folder, or an earlier analysis to update.")
    ],
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    config: ConfigName = None,
    assignments: Assignments = None,
) -> None:
    """Fit every participant of a study, and test the effects across them."""
    from parsewave.cli.terminal import console, stages
    from parsewave.pipelines.analyze import run_analysis
    from parsewave.pipelines.study import study_config

    settings = study_config(study, config, assignments or ())
    with stages() as on_progress:
        result = run_analysis(study, out, settings, jobs, scheduler, on_progress)
    reliable = result.clusters[result.clusters.reliable.astype(bool)]
    console.print(f"Participants: {len(result.participants)}. Reliable clusters: {len(reliable)}.")
    for row in reliable.itertuples():
        console.print(
            f"  {row.target}: {row.tmin:.3f} to {row.tmax:.3f} s, corrected p = "
            f"{row.p_corrected:.3f}"
        )
    console.print(f"The results are in {out}. Open {out / 'report.html'}")
    if result.missing:
        reasons = "".join(f"\n  {name}: {why}" for name, why in result.missing.items())
        raise ParsewaveError(f"These participants are missing from the group result:{reasons}")
