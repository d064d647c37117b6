"""Our metrics for Alice's first chapter beside the authors' published ones."""

import pandas as pd

from tests.support import DATA

TOKENS = DATA / "alice/trees/ch01-tokens.csv"
_THEIR_NAMES = {"entropy_delta": "Hdelta"}


def agreement(ours, model, k=None, metric="surprisal"):
    """Pearson's r, our mean and theirs. `ours` is `parsewave.metrics` of the TOKENS table."""
    suffix = "-nocomp" if model.endswith("nocomp") else ""
    published = pd.read_csv(DATA / f"alice/published-metrics/alice180-predictors-rnng{suffix}.csv")
    theirs = published[
        f"k_{k // 10}{_THEIR_NAMES.get(metric, metric)}" if k else "lstm256Surprisal"
    ]
    mine = ours[f"{model}_k{k}_{metric}" if k else f"{model}_surprisal"]
    both = pd.DataFrame({"ours": mine, "theirs": (ours.Order - 1).map(theirs)}).dropna()
    return both.ours.corr(both.theirs), both.ours.mean(), both.theirs.mean()


GARDEN_PATHS = [
    # (ambiguous, unambiguous twin), each up to its disambiguating word
    ("the horse raced past the barn fell", "the horse that was raced past the barn fell"),
    (
        "the woman brought the sandwich from the kitchen fell",
        "the woman who was brought the sandwich from the kitchen fell",
    ),
    ("the lawyer sent the letter was", "the lawyer who was sent the letter was"),
    ("the boy told the story was", "the boy who was told the story was"),
    ("the students found the answer was", "the students found that the answer was"),
    ("the doctor knew the patient would", "the doctor knew that the patient would"),
    ("she heard the story was", "she heard that the story was"),
    ("we saw the children had", "we saw that the children had"),
    ("when the men left the house was", "when the men arrived the house was"),
    ("while the girl read the book fell", "while the girl slept the book fell"),
    ("after they visited the doctor was", "after they visited him the doctor was"),
    ("before she watched the children had", "before she watched it the children had"),
]


def garden_path_costs(model, k=200):
    """A row per pair: each metric at the disambiguating word, less that in the twin."""
    rows = []
    for pair in GARDEN_PATHS:
        ends = []
        for sentence in pair:
            parser = model.parser(k)
            ends.append(pd.Series([parser.step(word) for word in sentence.split()][-1]))
        rows.append(ends[0] - ends[1])
    return pd.DataFrame(rows)
