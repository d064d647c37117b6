"""Which targets are fitted, with which controls."""

import re
from collections.abc import Collection

from parsewave.errors import InputError, spelling_hint
from parsewave.settings import OneOrMore, Settings
from parsewave.speech.words import CONTROLS
from parsewave.stats.terms import Term

_PARSERS = ("_distance", "_phrase_boundary")  # how the first column of an RNNG and of PARSEC ends


class RegressionSettings(Settings):
    targets: OneOrMore[str] = []
    controls: OneOrMore[str] = list(CONTROLS)
    beyond: str = "auto"
    regions: dict[str, OneOrMore[str]] = {}


def design_terms(
    settings: RegressionSettings, model_columns: list[list[str]], word_columns: Collection[str]
) -> list[Term]:
    """By default the targets are the models' metrics or, with no model, the table's own columns."""
    metrics = [name for columns in model_columns for name in columns]
    known = [*metrics, *word_columns]
    controls = [name for name in settings.controls if name != "sound_power" or name in known]
    own = [name for name in word_columns if name not in (*CONTROLS, *controls, "parse_sentence")]
    targets = settings.targets or [name for name in metrics or own if not name.endswith("_unk")]
    if not targets:
        raise InputError("There is nothing to fit: no model, and no numeric column in the table.")
    for setting, names in (("targets", targets), ("controls", controls)):
        for name in names:
            if name not in known:
                raise InputError(
                    f"regression.{setting} names '{name}', which is neither a metric nor a column "
                    f"of numbers. There are: {', '.join(known)}.{spelling_hint(name, known)}"
                )
    # A closed vocabulary makes unknown words look easy, so being one is controlled for.
    unknown = {name: c[-1:] for c in model_columns if c[-1].endswith("_unk") for name in c}
    return [
        Term(name, name, [c for c in dict.fromkeys(controls + unknown.get(name, [])) if c != name])
        for name in dict.fromkeys(targets)
    ]


def lexical_baseline(settings: RegressionSettings, model_columns: list[list[str]]) -> list[str]:
    """The surprisal that parser targets must go beyond, with its model's `_unk`; or nothing."""
    for columns in model_columns:
        is_lstm = columns[0].endswith("lstm_surprisal")
        if columns[0] == settings.beyond or (settings.beyond == "auto" and is_lstm):
            return columns
    return [] if settings.beyond in ("auto", "none") else [settings.beyond]


def terms_beyond(
    terms: list[Term], baseline: list[str], model_columns: list[list[str]]
) -> list[Term]:
    """Each parser target again, with the baseline among its controls."""
    parsed = {
        name for columns in model_columns if columns[0].endswith(_PARSERS) for name in columns
    }
    return [
        Term(
            f"{term.name} beyond {baseline[0]}",
            term.target,
            list(dict.fromkeys(term.controls + baseline)),
        )
        for term in terms
        if baseline and term.target in parsed and baseline[0] not in (term.target, *term.controls)
    ]


def model_steps(
    term: Term, baseline: list[str], model_columns: list[list[str]]
) -> list[tuple[str, Term]]:
    """The paper's stepwise comparison: each step's name, and its target over the model before it.

    An RNNG's metric is preceded by that of its twin without composition, if there is one.
    """
    metrics = [name for columns in model_columns for name in columns]
    twin = re.sub(r"_k(?=\d+_[a-z_]+$)", "_nocomp_k", term.target)
    controls = [name for name in dict.fromkeys(term.controls + baseline) if name != term.target]
    if twin == term.target or twin not in metrics:
        return [("over baseline", Term(term.target, term.target, controls))]
    return [
        ("RNNG-comp over baseline", Term(twin, twin, controls)),
        ("RNNG over RNNG-comp", Term(term.target, term.target, [*controls, twin])),
    ]
