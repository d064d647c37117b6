"""The batch node for regions of interest: mixed models, and the two tests that give the verdict."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import chdtrc

from parsewave.nodes.batch.cache import Stored
from parsewave.nodes.batch.cluster import can_be_tested
from parsewave.nodes.batch.group import Effect, Group, Member
from parsewave.stats.draws import over_participants, over_words
from parsewave.stats.group_settings import ClusterSettings
from parsewave.stats.mixed import RandomIntercepts
from parsewave.stats.regression import Moments
from parsewave.stats.terms import Term
from parsewave.stats.verdict import Evidence, examine_region


@dataclass(frozen=True)
class RoiJob:
    target: str
    word_class: str
    steps: list[tuple[str, Term]]
    regions: list[str]
    drop_where: str
    group: Group
    n_shifts: int
    settings: ClusterSettings
    stored: Stored


def run_roi_job(job: RoiJob) -> None:
    """Stores a row per step and region. All steps use the words that the fullest model can."""
    last = job.steps[-1][1]
    names = [*last.controls, last.target]
    data = [_trials(job, member, names) for member in job.group.members]
    pooled = cache(lambda story, level: job.group.pool("roi", job.word_class, story, level))
    rows: list[dict] = []
    arrays: dict[str, np.ndarray] = {}
    for step, term in job.steps:
        slopes = [_slopes(x, y, names, term) for x, y in data]
        present = np.array([slope is not None for slope in slopes])
        if not can_be_tested(present, None):
            continue
        values = np.array([slope for slope in slopes if slope is not None])
        participants = over_participants(
            values, present, None, job.settings.n_permutations, job.settings.seed
        )
        words = over_words(
            job.group.cells(Effect(job.word_class, term), term, pooled), job.n_shifts
        )
        controls = [names.index(name) for name in term.controls]
        for index, region in enumerate(job.regions):
            model = RandomIntercepts([np.column_stack([x, y[:, index]]) for x, y in data if len(x)])
            gain = model.deviance(controls) - model.deviance([*controls, names.index(term.target)])
            one = (
                draws._replace(columns=draws.columns[:, [index]]) for draws in (participants, words)
            )
            t, *evidence = examine_region(*one)
            for name, (observed, null) in zip(("subjects", "words"), evidence, strict=True):
                arrays |= {
                    f"{len(rows)}/{name}/observed": observed,
                    f"{len(rows)}/{name}/null": null,
                }
            rows.append(
                {
                    "region": region,
                    "target": job.target,
                    "word_class": job.word_class,
                    "step": step,
                    "chi2": max(gain, 0.0),
                    "df": 1,
                    "p_lrt": float(chdtrc(1, max(gain, 0.0))),
                    "slope": float(values[:, index].mean()),
                    "t_subjects": t,
                }
            )
    job.stored.write(arrays, rows)


def read_regions(stored: Stored) -> list[tuple[dict, tuple[Evidence, Evidence]]]:
    def evidence(prefix: str) -> Evidence:
        return Evidence(stored[f"{prefix}/observed"], stored[f"{prefix}/null"])

    return [
        (row, (evidence(f"{n}/subjects"), evidence(f"{n}/words")))
        for n, row in enumerate(stored.note())
    ]


def _trials(job: RoiJob, member: Member, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """(words, predictors) and (words, regions), with each run moved to the participant's mean."""
    runs = []
    for number, (story, _) in enumerate(member.runs):
        predictors = job.group.predictors[job.word_class][story]
        used = np.searchsorted(predictors.rows, member.stored[f"rows/{number}/{job.word_class}"])
        means = member.stored[f"roi/{number}/{job.word_class}"].reshape(len(used), len(job.regions))
        both = np.column_stack([predictors.matrix(names)[used], means])
        dropped = predictors.matrix([job.drop_where])[used, 0] > 0
        runs.append(both[np.isfinite(both).all(axis=1) & ~dropped])
    trials = np.concatenate(runs)
    if len(trials):
        trials = trials.mean(axis=0) + np.concatenate(
            [run - run.mean(axis=0) for run in runs if len(run)]
        )
    return trials[:, : len(names)], trials[:, len(names) :]


def _slopes(x: np.ndarray, y: np.ndarray, names: list[str], term: Term) -> np.ndarray | None:
    if not len(x):
        return None
    moments = Moments(x.shape[1], y.shape[1])
    moments.add(x, y)
    return moments.fit(names, term, None).beta
