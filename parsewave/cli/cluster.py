from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parsewave.cli.options import Assignments, ConfigName, OutFolder


def cluster(
    files: Annotated[list[Path], Argument(help="One -ave.fif file per participant.")],
    condition: Annotated[str, Option(metavar="NAME", help="The Evoked to test, by its comment.")],
    out: OutFolder,
    minus: Annotated[
        str | None, Option(metavar="NAME", help="An Evoked to subtract from it.")
    ] = None,
    config: ConfigName = None,
    assignments: Assignments = None,
) -> None:
    """Run the group cluster permutation test on averages or coefficients."""
    from parsewave.cli.terminal import console
    from parsewave.pipelines.cluster import cluster_files
    from parsewave.pipelines.config import load_config

    settings = load_config(config, assignments or ())
    rows = cluster_files(files, [condition, *([minus] if minus else [])], settings, out)
    for row in rows[:3]:
        where = f"{row['tmin']:.3f} to {row['tmax']:.3f} s"
        console.print(f"{where}: mass {row['mass']:.1f}, p = {row['p_subjects']:.3f}")
    console.print(
        f"Wrote {len(rows)} clusters to {out / 'clusters.csv'}. Open {out / 'report.html'}"
    )
