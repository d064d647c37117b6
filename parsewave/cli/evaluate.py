import json
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from parsewave.cli.options import Beams, Jobs, Model, Treebanks
from parsewave.errors import InputError


def evaluate(
    treebanks: Treebanks,
    model: Model = "rnng",
    k: Beams = None,
    fast_track: Annotated[bool, Option(help="Let the best k/100 words past the pruning.")] = True,
    max_words: Annotated[int, Option(min=1, help="F1 leaves out longer sentences.")] = 40,
    every: Annotated[int, Option(min=1, metavar="N", help="Score every Nth tree only.")] = 1,
    jobs: Jobs = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
) -> None:
    """Print a model's perplexity and labelled bracket F1 on a treebank, or PARSEC's accuracy."""
    import numpy as np

    from parsewave.cli.terminal import progress_bar
    from parsewave.models.derivation import tokens_of
    from parsewave.models.evaluation import BracketScore, bracket_counts, perplexity
    from parsewave.models.metrics import processes_for
    from parsewave.models.parser_settings import checked_beams
    from parsewave.models.store import is_parsec, read_model
    from parsewave.models.treebank import read_treebank

    if is_parsec(model):
        _evaluate_parsec(treebanks, model, every, as_json)
        return
    stored, ks = read_model(model), checked_beams(k or 200)
    language, split = stored.vocabulary.language, stored.shape.split_hyphens
    trees = read_treebank(treebanks, language, split_hyphens=split)[::every]
    value, n_trees = perplexity(stored, trees)
    scores: dict[str, object] = {"perplexity": value, "trees": n_trees}
    lines = [f"Perplexity per word: {value:.1f}, on {n_trees} of {len(trees)} trees"]
    if stored.shape.kind != "lstm":
        short = [tree for tree in trees if len(tokens_of(tree)) <= max_words]
        if not short:
            raise InputError(f"No sentence has {max_words} words or fewer. Raise --max-words.")
        jobs = jobs or processes_for(sum(len(tokens_of(tree)) for tree in short) * max(ks))
        counts = np.zeros((len(ks), 3), int)
        with progress_bar("Parsing", len(short)) as advance:
            for tree_counts in bracket_counts(model, short, ks, fast_track, jobs):
                counts += tree_counts
                advance()
        brackets = dict(zip(ks, (BracketScore.of(*row) for row in counts), strict=True))
        scores |= {"parsed": len(short), "brackets": {k: s._asdict() for k, s in brackets.items()}}
        lines += [
            f"k = {size}: F1 {score.f1:.2f} (precision {score.precision:.2f}, recall "
            f"{score.recall:.2f}), on {len(short)} sentences of up to {max_words} words"
            for size, score in brackets.items()
        ]
    echo(json.dumps(scores) if as_json else "\n".join(lines))


def _evaluate_parsec(paths: list[Path], name: str, every: int, as_json: bool) -> None:
    from parsewave.io.parses import read_examples
    from parsewave.models.parsec.model import load_parsec
    from parsewave.models.parsec.scores import score_parses

    model = load_parsec(name)
    examples = read_examples(paths, model.stored.lexicon.language)[::every]
    scores = score_parses((gold, model.assembly.parse(gold.words)[0]) for gold in examples)
    names = {
        "exact": "Exactly right",
        "structure": "Right blocks and clauses",
        "block_f1": "Phrase-block F1",
        "roles": "Roles of right blocks",
        "balanced_mood": "Balanced mood accuracy",
    }
    lines = [
        f"{text}: {scores[key]:.1f}%" for key, text in names.items() if scores[key] is not None
    ]
    lines.append(f"Sentences: {len(examples)}")
    echo(json.dumps(scores | {"sentences": len(examples)}) if as_json else "\n".join(lines))
