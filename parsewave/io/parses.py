"""Files of PARSEC's example parses."""

from collections.abc import Collection
from pathlib import Path

from parsewave.errors import InputError, spelling_hint
from parsewave.io.files import read_text
from parsewave.models.parsec.notation import read_parses
from parsewave.models.parsec.parses import Parse, lexical_form


def read_examples(
    paths: list[Path], language: str = "en", lexicon: Collection[str] | None = None
) -> list[Parse]:
    """With a lexicon, every word must be in it."""
    examples = []
    for path in paths:
        for line, parse in read_parses(read_text(path), str(path), language):
            for word in parse.words:
                if lexicon is not None and (form := lexical_form(word)) not in lexicon:
                    raise InputError(
                        f"{path}, line {line}: this parse has '{word}', which the lexicon lacks."
                        + spelling_hint(form, lexicon)
                    )
            examples.append(parse)
    return examples
