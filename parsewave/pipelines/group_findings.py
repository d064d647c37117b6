"""Which clusters the report draws, and their waves with and without overlap correction."""

from collections.abc import Sequence

import numpy as np

from parsewave.nodes.batch.cache import Stored, key_of
from parsewave.nodes.batch.cluster import tested_times
from parsewave.nodes.batch.group import Effect, Group
from parsewave.nodes.batch.overlap import OverlapJob, run_overlap_job
from parsewave.pipelines.group_stage import GroupStage
from parsewave.pipelines.group_tests import TestedEffect, rank
from parsewave.report.findings import Finding, Wave, mean_wave

_MOST_UNRELIABLE_DRAWN = 4
_Cluster = tuple[Effect, np.ndarray, dict]


def findings_of(stage: GroupStage, tested: list[TestedEffect]) -> list[Finding]:
    """Each effect's reliable clusters, with overlap correction; then a few that are not."""
    alpha, always = stage.config.cluster.alpha, stage.config.overlap.targets
    clusters = [
        (effect, labels == number, row)
        for effect, labels, rows in tested
        for number, row in enumerate(rows, 1)
        if row["p_subjects"] < alpha or (number == 1 and effect.term.name in always)
    ]
    corrected, others = list[_Cluster](), list[_Cluster]()
    for effect, points, row in sorted(clusters, key=lambda cluster: rank(cluster[2])):
        is_corrected = row["reliable"] or effect.term.name in always
        (corrected if is_corrected else others).append((effect, points, row))
    overlap = _fit_overlap(stage, [effect for effect, _, _ in corrected])
    return [_finding(stage, *cluster, overlap) for cluster in corrected] + [
        _finding(stage, *cluster, []) for cluster in others[:_MOST_UNRELIABLE_DRAWN]
    ]


def _finding(
    stage: GroupStage, effect: Effect, points: np.ndarray, row: dict, overlap: list[Stored]
) -> Finding:
    group, channels = stage.group, np.asarray(points.any(axis=0))
    (betas, present), sides = group.betas(effect), group.sides(effect)
    sides = None if sides is None else sides[present]
    inside = tested_times(stage.times, stage.config.cluster)[points.any(axis=1)]
    corrected: Wave | None = None
    if overlap:
        waves = [
            _corrected_wave(group, effect, index, overlap[index], channels)
            for index in np.flatnonzero(present).tolist()
        ]
        corrected = mean_wave(overlap[0]["times"], np.array(waves), sides)
    return Finding(
        row=row,
        wave=mean_wave(stage.times, betas[:, :, channels].mean(axis=2), sides),
        scalp=mean_wave(np.zeros(0), betas[:, inside[0] : inside[-1] + 1].mean(axis=1), sides).mean,
        channels=channels,
        corrected=corrected,
    )


def _corrected_wave(
    group: Group, effect: Effect, member: int, stored: Stored, channels: np.ndarray
) -> np.ndarray:
    own = np.array(group.members[member].channels)[channels]
    first, *second = (
        stored[f"{effect.word_class}/{effect.term.name}/{condition}"][:, own].mean(axis=1)
        for condition in _conditions(group, effect)
    )
    return np.asarray(first - second[0] if second else first)


def _conditions(group: Group, effect: Effect) -> Sequence[str]:
    return effect.contrast if effect.contrast and not group.is_between(effect) else [""]


def _fit_overlap(stage: GroupStage, effects: list[Effect]) -> list[Stored]:
    unique = {
        (effect.word_class, effect.term.name, condition): (
            effect.word_class,
            effect.term,
            condition,
        )
        for effect in effects
        for condition in _conditions(stage.group, effect)
    }
    wanted, config, jobs = [unique[key] for key in sorted(unique)], stage.config, []
    for member in stage.group.members if wanted else ():
        participant, folder = stage.study.participant(member.name), member.stored.path.parent
        key = key_of(member.stored.key, wanted, config.overlap.envelope)
        job = OverlapJob(
            participant=participant,
            stories={run.story: stage.study.stories[run.story] for run in participant.runs},
            wanted=wanted,
            eeg=config.eeg,
            window=config.epochs,
            envelope=config.overlap.envelope,
            cleaning_file=folder / "cleaning.safetensors",
            stored=Stored(folder / "overlap.safetensors", key),
        )
        jobs.append(job)
    stage.run_jobs("Correcting for overlap", run_overlap_job, jobs)
    return [job.stored for job in jobs]
