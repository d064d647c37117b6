import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from parsewave.cli.options import Model


def parse(
    text: Annotated[str, Argument(help="A file, - for standard input, or the sentence itself.")],
    model: Model = "rnng",
    k: Annotated[int, Option("--k", metavar="K", help="Action beam.")] = 200,
    as_json: Annotated[bool, Option("--json", help="Add each word's metrics, as JSON.")] = False,
) -> None:
    """Print one parse per input line."""
    from parsewave.errors import InputError
    from parsewave.io.files import read_text
    from parsewave.models.derivation import bracketed
    from parsewave.models.language_model import load_trained_model
    from parsewave.pipelines.metrics import names_a_file
    from parsewave.speech.text import split_words

    if text != "-" and names_a_file(text):
        text = read_text(Path(text))
    loaded = load_trained_model(model)
    if not loaded.builds_trees:
        raise InputError(f"{loaded.name} is an LSTM, and builds no trees.")
    parser = loaded.parser(k)
    for line in sys.stdin if text == "-" else text.removesuffix("\n").split("\n"):
        words = split_words(line)
        rows = [{"word": word.text} | parser.step(word.reading) for word in words]
        tree = bracketed(parser.best_derivation(closed=True)) if words else ""
        parser.end_sentence()
        echo(json.dumps({"tree": tree, "words": rows}) if as_json else tree)
