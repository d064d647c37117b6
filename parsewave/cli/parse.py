import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from parsewave.cli.options import Model
from parsewave.errors import InputError

if TYPE_CHECKING:
    import numpy as np

_LONGEST_SENTENCE_SECONDS = 300


def parse(
    text: Annotated[str, Argument(help="A file, - for standard input, or the sentence itself.")],
    model: Model = "rnng",
    k: Annotated[int, Option("--k", metavar="K", help="Action beam.")] = 200,
    as_json: Annotated[
        bool, Option("--json", help="Print JSON: an RNNG's tree and metrics, or PARSEC's parse.")
    ] = False,
    audio: Annotated[
        Path | None, Option(metavar="FILE", help="For PARSEC: the one sentence as spoken.")
    ] = None,
    ranked: Annotated[
        bool,
        Option("--ranked", help="For PARSEC: choose among a line's hypotheses, parted by |."),
    ] = False,
    modules: Annotated[
        bool, Option("--modules", help="For PARSEC: print what each module gives.")
    ] = False,
) -> None:
    """Print one parse per input line."""
    from parsewave.io.files import read_text
    from parsewave.models.store import is_parsec
    from parsewave.pipelines.metrics import names_a_file

    if text != "-" and names_a_file(text):
        text = read_text(Path(text))
    lines = sys.stdin if text == "-" else text.removesuffix("\n").split("\n")
    if is_parsec(model):
        parses = _case_parses(lines, model, audio, as_json, ranked, modules)
    elif audio or ranked or modules:
        raise InputError("--audio, --ranked and --modules are for PARSEC. Add --model parsec.")
    else:
        parses = _trees(lines, model, k, as_json)
    for printed in parses:
        echo(printed)


def _trees(lines: Iterable[str], name: str, k: int, as_json: bool) -> Iterator[str]:
    from parsewave.models.derivation import bracketed
    from parsewave.models.language_model import load_trained_model
    from parsewave.models.metrics import check_sentence_lengths
    from parsewave.speech.text import split_words

    model = load_trained_model(name)
    if not model.builds_trees:
        raise InputError(f"{model.name} is an LSTM, and builds no trees.")
    parser = model.parser(k)
    for line in lines:
        words = split_words(line)
        check_sentence_lengths(
            [replace(word, starts_sentence=False) for word in words], model.language or "en"
        )
        rows = [{"word": word.text} | parser.step(word.reading) for word in words]
        tree = bracketed(parser.best_derivation(closed=True)) if words else ""
        parser.end_sentence()
        yield json.dumps({"tree": tree, "words": rows}) if as_json else tree


def _case_parses(
    lines: Iterable[str], name: str, audio: Path | None, as_json: bool, ranked: bool, modules: bool
) -> Iterator[str]:
    from parsewave.models.parsec.model import load_parsec
    from parsewave.models.parsec.notation import bracketed, module_outputs
    from parsewave.speech.tokens import is_spoken

    model, pitch = load_parsec(name), None
    if audio:
        lines = [line for line in lines if line.strip()]
        if len(lines) != 1:
            raise InputError(f"--audio goes with one sentence, but there are {len(lines)} lines.")
        pitch = _pitch_of(audio)
    for line in lines:
        if not any(map(is_spoken, line)):
            yield json.dumps({"mood": None, "clauses": []}) if as_json else ""
            continue
        _, chosen = model.choose(line.split("|") if ranked else [line], pitch)
        if as_json:
            yield json.dumps(module_outputs(chosen) if modules else chosen.as_json())
        elif modules:
            yield "".join(f"{key:12}{text}\n" for key, text in module_outputs(chosen).items())
        else:
            yield bracketed(chosen)


def _pitch_of(path: Path) -> "np.ndarray":
    from parsewave.cli.terminal import console
    from parsewave.io.audio import AudioFile
    from parsewave.models.parsec.intonation import contour
    from parsewave.speech.pitch import track_pitch

    audio = AudioFile(path)
    if audio.duration > _LONGEST_SENTENCE_SECONDS:
        raise InputError(
            f"{path} lasts {audio.duration:.0f} s. --audio takes one sentence, "
            f"of at most {_LONGEST_SENTENCE_SECONDS} s."
        )
    pitch = track_pitch(audio.blocks(10), audio.sfreq)
    if contour(pitch) is None:
        console.print(f"No voice was found in {path}, so the words alone give the mood.")
    return pitch
