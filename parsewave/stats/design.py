"""Which targets are fitted, with which controls."""

from collections.abc import Collection

from parsewave.errors import InputError, spelling_hint
from parsewave.settings import OneOrMore, Settings
from parsewave.speech.words import CONTROLS
from parsewave.stats.terms import Term


class RegressionSettings(Settings):
    targets: OneOrMore[str] = []
    controls: OneOrMore[str] = list(CONTROLS)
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
