"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ConfigName = Annotated[
    str | None, Option("--config", metavar="FILE", help="A TOML file, or a bundled config's name.")
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting. Repeatable.")
]
OutFolder = Annotated[Path, Option("--out", metavar="DIR", help="A new folder for the results.")]
Speed = Annotated[
    str | None, Option(metavar="X|max", help="Times real time. It changes no result.  [default: 1]")
]
Transcript = Annotated[Path | None, Option(metavar="FILE", help="The text that was spoken.")]
Model = Annotated[str, Option(metavar="NAME", help="A bundled model, or a model's folder.")]
Beams = Annotated[
    list[int] | None, Option("--k", metavar="K", help="Action beam. Repeatable.  [default: 200]")
]
Treebanks = Annotated[
    list[Path], Argument(help="Penn-style files or folders of them; for PARSEC, example parses.")
]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Processes.  [default: by the work]")]
WordTable = Annotated[Path | None, Option(metavar="TABLE", help="Words with their onsets.")]
EegStream = Annotated[str | None, Option(metavar="NAME", help="The EEG stream, or NAME@HOST.")]
MarkerStream = Annotated[str | None, Option(metavar="NAME", help="The stream of markers.")]
WordStream = Annotated[str | None, Option(metavar="NAME", help="A stream with a marker per word.")]
AudioStream = Annotated[str | None, Option(metavar="NAME", help="A stream of the speech.")]


def stream_settings(*names: str | None) -> dict[str, object]:
    """From the names of the EEG, marker, word and audio streams."""
    keys = (f"streams.{role}" for role in ("eeg", "markers", "words", "audio"))
    return dict(zip(keys, names, strict=True))
