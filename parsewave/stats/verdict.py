"""From each effect's two tests to one verdict, corrected for everything that was tested."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from parsewave.stats.draws import Draws
from parsewave.stats.group_settings import ClusterSettings
from parsewave.stats.permutation import p_values, permute, t_values


class Evidence(NamedTuple):
    """One test of an effect's clusters, or of its regions."""

    observed: np.ndarray
    """(findings,) the strength of each."""
    null: np.ndarray
    """(draws,) the largest strength in each draw."""


class Verdict(NamedTuple):
    """Arrays of shape (findings,)."""

    p_subjects: np.ndarray
    p_words: np.ndarray
    p_corrected: np.ndarray
    """The larger of the two, once each is corrected across all effects."""


class Clusters(NamedTuple):
    t: np.ndarray
    labels: np.ndarray
    masses: np.ndarray
    subjects: Evidence
    words: Evidence


def examine_clusters(
    participants: Draws,
    words: Draws,
    word_time: np.ndarray,
    adjacency: Any,
    settings: ClusterSettings,
) -> Clusters:
    """Clusters are found over participants. Over words, each is as strong as the strongest cluster
    of its sign that it overlaps. `word_time` is each of its times' place in the words' maps."""
    found, check = (permute(*draws, adjacency, settings) for draws in (participants, words))
    agreeing = check.strength[word_time] * (np.sign(check.t[word_time]) == np.sign(found.t))
    peaks = np.zeros((2, len(found.masses) + 1))
    for peak, strength in zip(peaks, (found.strength, agreeing), strict=True):
        np.maximum.at(peak, found.labels.ravel(), strength.ravel())
    evidence = Evidence(peaks[0, 1:], found.null), Evidence(peaks[1, 1:], check.null)
    return Clusters(found.t, found.labels, found.masses, *evidence)


def examine_region(participants: Draws, words: Draws) -> tuple[float, Evidence, Evidence]:
    """For draws with one column: the participants' t, and both tests' evidence."""
    by_participant, by_word = (
        t_values(draws.weights @ draws.columns, draws.dof)[:, 0] for draws in (participants, words)
    )
    agreeing = np.abs(by_word[:1]) * (np.sign(by_word[0]) == np.sign(by_participant[0]))
    subjects = Evidence(np.abs(by_participant[:1]), np.abs(by_participant))
    return float(by_participant[0]), subjects, Evidence(agreeing, np.abs(by_word))


def judge(families: Sequence[Sequence[tuple[Evidence, Evidence]]]) -> list[list[Verdict]]:
    """A verdict for each effect of each family, from its (participants, words) evidence."""
    by_participant, by_word = (
        _corrected([[pair[test] for pair in family] for family in families]) for test in (0, 1)
    )
    return [
        [
            Verdict(p_values(a.null, a.observed), p_values(b.null, b.observed), np.maximum(p, q))
            for (a, b), p, q in zip(*parts, strict=True)
        ]
        for parts in zip(families, by_participant, by_word, strict=True)
    ]


def _corrected(families: list[list[Evidence]]) -> list[list[np.ndarray]]:
    """Within a family, by the largest statistic of each shared draw. Across families, whose
    statistics differ in kind, by the smallest p of each draw."""
    within, smallest = [], []
    for family in families:
        if family:
            null = np.max([evidence.null for evidence in family], axis=0)
            smallest.append(p_values(null, null))
        within.append([p_values(null, evidence.observed) for evidence in family])
    least = np.sort(np.min(smallest, axis=0)) if smallest else np.ones(1)
    return [[np.searchsorted(least, p + 1e-12) / len(least) for p in ps] for ps in within]
