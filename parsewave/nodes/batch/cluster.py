"""The batch node that tests one effect over the whole head, over participants and over words."""

from dataclasses import dataclass

import numpy as np

from parsewave.errors import InputError
from parsewave.nodes.batch.cache import Stored
from parsewave.nodes.batch.group import Effect, Group
from parsewave.stats.draws import over_participants, over_words
from parsewave.stats.group_settings import ClusterSettings
from parsewave.stats.verdict import Clusters, Evidence, examine_clusters


def tested_times(times: np.ndarray, settings: ClusterSettings) -> np.ndarray:
    inside = np.flatnonzero((times >= settings.tmin - 1e-6) & (times <= settings.tmax + 1e-6))
    if not len(inside):
        raise InputError("No time of the epoch is between cluster.tmin and cluster.tmax.")
    return inside[:: settings.decim]


def can_be_tested(present: np.ndarray, sides: np.ndarray | None) -> bool:
    if sides is None:
        return bool(present.sum() >= 2)
    return bool(min((sides[present] > 0).sum(), (sides[present] < 0).sum()) >= 2)


@dataclass(frozen=True)
class ClusterJob:
    effect: Effect
    group: Group
    pooled: Stored
    """`counts/CLASS/STORY/LEVEL` and `means/…`, as `Group.pool` gives them."""
    times: np.ndarray
    word_step: int
    n_shifts: int
    adjacency: np.ndarray
    settings: ClusterSettings
    stored: Stored


def run_cluster_job(job: ClusterJob) -> None:
    effect, group, settings = job.effect, job.group, job.settings
    betas, present = group.betas(effect, less_shuffled=settings.against == "shuffled")
    if not can_be_tested(present, group.sides(effect)):
        job.stored.write({}, {"participants": int(present.sum()), "tested": False})
        return
    tested = tested_times(job.times, settings)
    participants = over_participants(
        betas[:, tested].astype(float),
        present,
        group.sides(effect),
        settings.n_permutations,
        settings.seed,
    )
    nearest = np.minimum(
        np.round(tested / job.word_step).astype(int), (len(job.times) - 1) // job.word_step
    )
    levels = job.pooled.note()

    def pooled(story: str, level: str) -> tuple[np.ndarray, np.ndarray] | None:
        if (key := f"{effect.word_class}/{story}/{level}") not in levels:
            return None
        return job.pooled[f"counts/{key}"], job.pooled[f"means/{key}"][
            :, nearest[0] : nearest[-1] + 1
        ]

    words = over_words(group.cells(effect, effect.term, pooled), job.n_shifts)
    found = examine_clusters(participants, words, nearest - nearest[0], job.adjacency, settings)
    arrays = {"t": found.t, "labels": found.labels, "masses": found.masses}
    for name, evidence in (("subjects", found.subjects), ("words", found.words)):
        arrays |= {f"{name}/observed": evidence.observed, f"{name}/null": evidence.null}
    job.stored.write(arrays, {"participants": int(present.sum()), "tested": True})


def read_clusters(stored: Stored) -> Clusters | None:
    if not stored.note()["tested"]:
        return None
    evidence = (
        Evidence(stored[f"{name}/observed"], stored[f"{name}/null"])
        for name in ("subjects", "words")
    )
    return Clusters(stored["t"], stored["labels"], stored["masses"], *evidence)


def describe_clusters(
    labels: np.ndarray, masses: np.ndarray, times: np.ndarray, ch_names: list[str]
) -> list[dict]:
    """The columns of `clusters.csv` that say where each cluster is."""
    time, channel = np.nonzero(labels)
    order = np.argsort(labels[time, channel], kind="stable")
    cuts = np.cumsum(np.bincount(labels[time, channel]))[1:-1]
    return [
        {
            "tmin": round(float(times[time[points].min()]), 6),
            "tmax": round(float(times[time[points].max()]), 6),
            "sign": int(np.sign(mass)),
            "mass": float(mass),
            "channels": " ".join(ch_names[index] for index in np.unique(channel[points])),
        }
        for points, mass in zip(np.split(order, cuts), masses, strict=False)
    ]
