from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parsewave.cli.options import Assignments


def resume(
    folder: Annotated[Path, Argument(metavar="DIR", help="The session's --out.")],
    finish: Annotated[
        bool, Option("--finish", help="Take in no more EEG; only write the record.")
    ] = False,
    assignments: Assignments = None,
) -> None:
    """Continue or finish a session that was interrupted."""
    from parsewave.cli.session_display import conclude, display
    from parsewave.cli.terminal import console
    from parsewave.pipelines.resume import (
        is_complete,
        journal_of,
        prepare_resumption,
        resume_session,
    )
    from parsewave.pipelines.session import in_use

    with in_use(journal_of(folder)):
        if is_complete(folder):
            console.print(f"The record in {folder} is complete, and is left as it is.")
            return
        resumption = prepare_resumption(folder, assignments or (), finish)
        console.print(f"Finishing the record: {resumption.why}." if resumption.why else "Going on.")
        with display(resumption.plan) as watch:
            session = resume_session(resumption, folder, watch)
    conclude(session, folder)
