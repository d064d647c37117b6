"""The batch node that trains PARSEC's six modules side by side, and assembles them in a folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from parsewave.errors import InputError
from parsewave.io.files import read_text, require_new
from parsewave.io.parses import read_examples
from parsewave.models.parsec.lessons import Words
from parsewave.models.parsec.lexicon import Lexicon, read_entries
from parsewave.models.parsec.modules import MODULES
from parsewave.models.parsec.parses import UNLABELLED
from parsewave.models.parsec.pitch_training import train_pitch_units
from parsewave.models.parsec.settings import ParsecSettings
from parsewave.models.parsec.stored import StoredModule, StoredParsec, save_parsec
from parsewave.models.parsec.training import Course, train_module
from parsewave.nodes.batch.workers import Workers

OnModule = Callable[[str, StoredModule], None]


def train_parsec(
    settings: ParsecSettings,
    example_paths: list[Path],
    lexicon_path: Path,
    dev_paths: list[Path],
    out: Path,
    *,
    language: str = "en",
    n_jobs: int | None = None,
    on_module: OnModule = lambda name, module: None,
) -> None:
    require_new(out)
    course = read_course(settings, example_paths, lexicon_path, dev_paths, language)
    out.mkdir(parents=True, exist_ok=True)
    record = {"examples": len(course.examples), "held_out": len(course.held_out)}
    save_parsec(out, train_modules(course, n_jobs, on_module), record)


def read_course(
    settings: ParsecSettings,
    example_paths: list[Path],
    lexicon_path: Path,
    dev_paths: list[Path],
    language: str = "en",
) -> Course:
    entries = read_entries(read_text(lexicon_path), str(lexicon_path), language)
    examples = read_examples(example_paths, language, entries)
    for what, labels in (
        ("mood", (parse.mood for parse in examples)),
        ("relation", (relation for parse in examples for relation in parse.relations)),
        ("role", (block.role for parse in examples for block in parse.blocks)),
    ):
        if set(labels) == {UNLABELLED}:
            raise InputError(f"No example gives a {what}: every one is [{UNLABELLED}].")
    held_out = read_examples(dev_paths, language)
    return Course(examples, held_out, Lexicon(entries, language, settings.spelling), settings)


def train_modules(
    course: Course, n_jobs: int | None = None, on_module: OnModule = lambda name, module: None
) -> StoredParsec:
    """Each module learns from the right output of those below it, so none waits for another."""
    words, trained = Words(course.examples, course.held_out, course.lexicon), {}
    names = sorted(MODULES, key=lambda name: -MODULES[name].size)
    results = Workers(n_jobs).map(partial(train_module, course, words), names)
    for name, module in zip(names, results, strict=True):
        trained[name] = module
        on_module(name, module)
    pitch_weights = train_pitch_units(course.settings.seed)
    in_order = {name: trained[name] for name in MODULES}
    return StoredParsec(course.settings, course.lexicon, words.features, in_order, pitch_weights)
