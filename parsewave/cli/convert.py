from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parsewave.cli.options import OutFolder


def convert(
    corpora: Annotated[
        list[Path], Argument(help="CoNLL-U or Penn-style files, with PropBank roles or without.")
    ],
    out: OutFolder,
    guess_roles: Annotated[
        bool, Option(help="Take roles that PropBank does not give from the syntax.")
    ] = True,
    skip: Annotated[
        str, Option(metavar="REGEX", help="Leave out sentences by sent_id, or trees by file.")
    ] = "",
) -> None:
    """Make PARSEC's example parses and lexicon from annotated English corpora."""
    from parsewave.cli.terminal import console
    from parsewave.nodes.batch.parsec_conversion import EXAMPLES, LEXICON, convert_corpora

    n_parses, n_words = convert_corpora(corpora, out, guess=guess_roles, skip=skip)
    console.print(f"{n_parses} parses are in {out / EXAMPLES}, {n_words} words in {out / LEXICON}")
