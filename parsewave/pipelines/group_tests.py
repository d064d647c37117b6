"""The group tests of the batch graph: clusters and regions, and one verdict over both."""

from typing import NamedTuple

import numpy as np

from parsewave.io.montage import adjacency_of
from parsewave.nodes.batch.cache import Stored
from parsewave.nodes.batch.cluster import (
    ClusterJob,
    describe_clusters,
    read_clusters,
    run_cluster_job,
    tested_times,
)
from parsewave.nodes.batch.group import Effect
from parsewave.nodes.batch.listener import word_test_step
from parsewave.nodes.batch.roi import RoiJob, read_regions, run_roi_job
from parsewave.pipelines.group_stage import GroupStage
from parsewave.stats.verdict import Verdict, judge

_VERDICT = ["p_subjects", "p_words", "p_corrected", "reliable"]
CLUSTER_COLUMNS = ["target", "word_class", "tmin", "tmax", "sign", "mass", "channels", *_VERDICT]
ROI_COLUMNS = [
    *["region", "target", "word_class", "step", "chi2", "df", "p_lrt", "p_bonferroni"],
    *["slope", "t_subjects", *_VERDICT],
]


class TestedEffect(NamedTuple):
    effect: Effect
    labels: np.ndarray
    """(tested times, channels) the number of each point's cluster, from 1."""
    rows: list[dict]
    """Its clusters' rows of `clusters.csv`."""


class GroupResults(NamedTuple):
    tested: list[TestedEffect]
    effects: list[dict]
    """A row for each effect, tested or not, with its best cluster."""
    regions: list[dict]
    n_draws: tuple[int, int]
    """Over participants, and over words."""

    @property
    def clusters(self) -> list[dict]:
        return [row for each in self.tested for row in each.rows]


def rank(row: dict) -> tuple[float, float, float]:
    return row["p_corrected"], row["p_subjects"], -abs(row["mass"])


def run_group_tests(stage: GroupStage, regions_of_each: list[list[str]]) -> GroupResults:
    """Regions are tested only if every participant has the same ones."""
    settings, names = stage.config.cluster, regions_of_each[0]
    cluster_jobs = _cluster_jobs(stage)
    roi_jobs = (
        _roi_jobs(stage, names) if names and all(own == names for own in regions_of_each) else []
    )
    stage.run_jobs("Testing clusters", run_cluster_job, cluster_jobs)
    stage.run_jobs("Testing regions", run_roi_job, roi_jobs)
    found = [(job.effect, own) for job in cluster_jobs if (own := read_clusters(job.stored))]
    regions = [entry for job in roi_jobs for entry in read_regions(job.stored)]
    by_cluster, by_region = judge(
        [[(own.subjects, own.words) for _, own in found], [pair for _, pair in regions]]
    )

    def columns(verdict: Verdict, index: int) -> dict[str, float | bool]:
        p = {name: round(float(values[index]), 8) for name, values in verdict._asdict().items()}
        return p | {"reliable": p["p_corrected"] < settings.alpha}

    times, tested = stage.times[tested_times(stage.times, settings)], []
    for (effect, own), verdict in zip(found, by_cluster, strict=True):
        places = describe_clusters(own.labels, own.masses, times, stage.group.layout.ch_names)
        rows = [_named(effect) | place | columns(verdict, n) for n, place in enumerate(places)]
        tested.append(TestedEffect(effect, own.labels, rows))
    best = {(e.name, e.word_class): min(rows, key=rank) for e, _, rows in tested if rows}
    n_tests = len({(row["region"], row["target"], row["word_class"]) for row, _ in regions})
    return GroupResults(
        tested=tested,
        effects=[
            _named(job.effect)
            | job.stored.note()
            | best.get((job.effect.name, job.effect.word_class), {})
            for job in cluster_jobs
        ],
        regions=[
            row | {"p_bonferroni": min(row["p_lrt"] * n_tests, 1.0)} | columns(verdict, 0)
            for (row, _), verdict in zip(regions, by_region, strict=True)
        ],
        n_draws=(len(found[0][1].subjects.null), stage.n_shifts) if found else (0, 0),
    )


def _named(effect: Effect) -> dict:
    return {"target": effect.name, "word_class": effect.word_class}


def _cluster_jobs(stage: GroupStage) -> list[ClusterJob]:
    layout, settings = stage.group.layout, stage.config.cluster
    pooled, adjacency = _pooled_words(stage), adjacency_of(layout)
    return [
        ClusterJob(
            effect=effect,
            group=stage.group,
            pooled=pooled,
            times=stage.times,
            word_step=word_test_step(layout.sfreq, stage.config.eeg),
            n_shifts=stage.n_shifts,
            adjacency=adjacency,
            settings=settings,
            stored=stage.stored("cluster", effect, settings),
        )
        for effect in stage.design.effects
    ]


def _pooled_words(stage: GroupStage) -> Stored:
    contrasted = (name for pair in stage.config.cluster.contrasts for name in pair)
    levels = ["", *dict.fromkeys(contrasted)]
    if not (pooled := stage.stored("pooled", "", levels)).is_current():
        parts = {
            f"{word_class}/{story}/{level}": found
            for word_class, stories in stage.group.predictors.items()
            for story in stories
            for level in levels
            if (found := stage.group.pool("eeg", word_class, story, level))
        }
        counts = {f"counts/{key}": own for key, (own, _) in parts.items()}
        pooled.write(counts | {f"means/{key}": own for key, (_, own) in parts.items()}, list(parts))
    return pooled


def _roi_jobs(stage: GroupStage, regions: list[str]) -> list[RoiJob]:
    settings, drop_where = stage.config.cluster, stage.config.roi.drop_where
    return [
        RoiJob(
            target,
            word_class,
            steps,
            regions,
            drop_where,
            stage.group,
            stage.n_shifts,
            settings,
            stage.stored("roi", [target, word_class], steps, drop_where, settings),
        )
        for word_class in settings.word_classes
        for target, steps in stage.design.roi_steps.items()
    ]
