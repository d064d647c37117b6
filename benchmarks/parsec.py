"""PARSEC's figures: python -m benchmarks.parsec [PART]. `--help` lists the parts."""

import json
import re
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import typer
from typer.testing import CliRunner

from benchmarks.parsec_recognised import hypotheses, recognised_scores
from benchmarks.parsec_tagger import Tagger
from parsewave import load_model
from parsewave.cli.app import app as parsewave_app
from parsewave.io.parses import read_examples
from parsewave.models.parsec.assembly import Assembly
from parsewave.models.parsec.conversion.examples import to_parse
from parsewave.models.parsec.scores import score_parses
from parsewave.models.parsec.settings import ParsecSettings
from parsewave.nodes.batch.parsec_conversion import read_corpora
from parsewave.nodes.batch.parsec_training import read_course, train_modules
from parsewave.speech.text import split_words
from tests.models.parsec.corruption import corruption_scores
from tests.support import DATA, ROOT

app = typer.Typer(add_completion=False)
EXAMPLE = ROOT / "examples/conference"
DEVELOPMENT_SPEAKERS = [15, 930, 1094, 1323]
STEPS = ("shared_weights", "head_copy", "constructive", "recombine")


def rounded(scores):
    return {name: round(value, 1) for name, value in scores.items() if value is not None}


def scored(assembly, parses):
    return rounded(score_parses((gold, assembly.parse(gold.words)[0]) for gold in parses))


def noise_scores(stored, examples):
    """With fillers and repeats set aside by rule, and with the networks left to cope."""
    for skip in (True, False):
        settings = stored.settings.model_copy(update={"skip_disfluencies": skip})
        kinds = corruption_scores(Assembly(replace(stored, settings=settings)), examples)
        kinds["all"] = [right for kind in kinds.values() for right in kind]
        yield skip, {name: (round(100 * sum(r) / len(r), 1), len(r)) for name, r in kinds.items()}


@app.command()
def conference():
    model = load_model("parsec_conference")
    dialogs, test = (read_examples([EXAMPLE / f"{name}.parses"]) for name in ("dialogs", "test"))
    print("dialogs", scored(model.assembly, dialogs), "\ntest", scored(model.assembly, test))
    for skip, scores in noise_scores(model.stored, dialogs):
        print(f"corrupted, skip_disfluencies={skip}", scores)


@app.command()
def cross_validation(folds: int = 4):
    """On the dialogs, which are more varied than the test sentences."""
    course = read_course(
        ParsecSettings(), [EXAMPLE / "dialogs.parses"], EXAMPLE / "lexicon.txt", []
    )
    pairs = []
    for fold in range(folds):
        rest = [parse for n, parse in enumerate(course.examples) if n % folds != fold]
        assembly = Assembly(train_modules(replace(course, examples=rest), n_jobs=1))
        pairs += [(gold, assembly.parse(gold.words)[0]) for gold in course.examples[fold::folds]]
    print(rounded(score_parses(pairs)))


@app.command()
def ablation(seeds: int = 3):
    """The techniques added one by one."""
    test = read_examples([EXAMPLE / "test.parses"])
    for n_steps in range(len(STEPS) + 1):
        for seed in range(seeds):
            settings = ParsecSettings(**dict.fromkeys(STEPS[n_steps:], False), seed=seed)
            started = time.process_time()
            course = read_course(
                settings, [EXAMPLE / "dialogs.parses"], EXAMPLE / "lexicon.txt", []
            )
            stored = train_modules(course, n_jobs=1)
            seconds = time.process_time() - started
            exact = scored(Assembly(stored), test)["exact"]
            noise = [scores["all"][0] for _, scores in noise_scores(stored, course.examples)]
            print(STEPS[:n_steps], f"seed {seed}: {exact}%, corrupted {noise}, {seconds:.0f} CPU-s")


@app.command()
def recognised(folder: Path, piper: str = "piper", voice: str = "en_US-ljspeech-medium"):
    test = read_examples([EXAMPLE / "test.parses"])
    lists = hypotheses(test, folder, piper, voice)
    print(recognised_scores(load_model("parsec_conference"), test, lists))


@app.command()
def broad(converted: Path | None = None, epochs: int = 8):
    """With the folder of converted training data, the tagger is trained and scored too."""
    sentences = {
        name: list(read_corpora([DATA / "roles" / file]))
        for name, file in (
            ("EWT", "ewt-propbank/test.conll.gz"),
            ("GUM", "gum-mood/test.conllu.gz"),
        )
    }
    sets = {
        name: [parse for sentence in its if (parse := to_parse(sentence, guess=False))]
        for name, its in sentences.items()
    }
    assembly = load_model("parsec").assembly
    parsers = {"PARSEC": lambda gold: assembly.parse(gold.words)[0]}
    if converted:
        files = [converted / "examples.parses"], converted / "lexicon.txt"
        course = read_course(ParsecSettings(spelling=True), *files, [])
        torch.manual_seed(0)
        np.random.seed(0)
        started = time.process_time()
        tagger = Tagger(course.examples, sets["EWT"] + sets["GUM"], course.lexicon).fit(epochs)
        print(f"The tagger took {time.process_time() - started:.0f} CPU-s")
        parsers["tagger"] = tagger.parse
    for parser, parse in parsers.items():
        for name, golds in sets.items():
            print(parser, name, len(golds), rounded(score_parses((g, parse(g)) for g in golds)))


@app.command()
def pitch():
    table = pd.read_csv(DATA / "intonation/labels.tsv", sep="\t")
    table["rises"] = table.Contour.str.contains("Rise")
    table["developed_on"] = table.participant.isin(DEVELOPMENT_SPEAKERS)
    for model in ("parsec", "parsec_conference"):
        moods = []
        for row in table.itertuples():
            audio = str(DATA / "intonation" / row.file)
            arguments = ["parse", row.text, "--model", model, "--audio", audio, "--json"]
            moods.append(json.loads(CliRunner().invoke(parsewave_app, arguments).stdout)["mood"])
        table["right"] = (np.array(moods) == "question") == table.rises
        for groups in (["developed_on"], ["developed_on", "rises"]):
            print(model, table.groupby(groups).right.agg(["sum", "size", "mean"]), sep="\n")


@app.command()
def speed(n_words: int = 600):
    """CPU time on the opening of Alice, a sentence at a time through each parser in turn."""
    text = re.sub(
        r"\A.*?(?=Alice was)", "", (DATA / "alice/chapter1.txt").read_text("utf-8"), flags=re.S
    )
    words = split_words(text)[:n_words]
    starts = [index for index, word in enumerate(words) if word.starts_sentence]
    names = ["rnng", "parsec", "parsec with describe", "parsec_conference"]
    parsers = {name: load_model(name.split()[0]).parser(200) for name in names}
    seconds = dict.fromkeys(names, 0.0)
    for parser in parsers.values():
        parser.step("warming")
    for start, end in zip(starts, [*starts[1:], len(words)], strict=True):
        for name, parser in parsers.items():
            parser.end_sentence()
            started = time.process_time()
            for word in words[start:end]:
                parser.step(word.reading)
                if name.endswith("describe"):
                    parser.describe()
            seconds[name] += time.process_time() - started
    print(f"{len(words)} words in {len(starts)} sentences")
    for name, total in seconds.items():
        print(f"{name}: {1000 * total / len(words):.2f} ms, 1/{seconds['rnng'] / total:.1f}")


@app.callback(invoke_without_command=True)
def those_that_need_no_arguments(context: typer.Context):
    if context.invoked_subcommand is None:
        for benchmark in (conference, cross_validation, ablation, broad, pitch, speed):
            benchmark()


if __name__ == "__main__":
    app()
