from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parsewave.cli.options import Assignments, Beams, ConfigName, Jobs
from parsewave.errors import InputError


def metrics(
    source: Annotated[str, Argument(metavar="TEXT|TABLE", help="A text or a word table.")],
    out: Annotated[Path, Option(metavar="FILE.csv", help="A new file.")],
    model: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Bundled, a folder, or hf:NAME. Repeatable.  [default: rnng]"),
    ] = None,
    k: Beams = None,
    text: Annotated[
        Path | None, Option(metavar="FILE", help="The text of a table's words.")
    ] = None,
    jobs: Jobs = None,
    config: ConfigName = None,
    assignments: Assignments = None,
) -> None:
    """Write each word's controls and parser metrics to a table."""
    from parsewave.cli.terminal import console, progress_bar
    from parsewave.io.files import require_new
    from parsewave.io.tables import write_table
    from parsewave.io.word_table import word_columns
    from parsewave.pipelines.config import load_config
    from parsewave.pipelines.metrics import measure, read_source

    options = {"parser.models": model or None, "parser.k": k or None, "run.text": text}
    settings = load_config(config, assignments or (), options)
    if require_new(out).suffix.lower() != ".csv":
        raise InputError(f"--out must be a .csv file, not {out}.")
    words = read_source(source, settings.language, settings.run.text)
    with progress_bar("Parsing", len(words)) as advance:
        words = measure(words, settings.parser, settings.language, jobs, advance)
    write_table(out, word_columns(words))
    console.print(f"Wrote {len(words)} words to {out}")
