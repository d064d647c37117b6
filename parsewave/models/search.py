"""Word-synchronous beam search with fast tracking (Hale et al. 2018, Algorithm 1).

Several beam sizes run in step over one frontier, each state tagged with a bit per beam that
holds it, so a state that they share is computed once. Ties go to the earlier parent, then the
lower action number; that order does not depend on which other beams are present.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from parsewave.models.derivation import REDUCE, SHIFT
from parsewave.models.links import FIRST, N_OPEN
from parsewave.models.stacks import PackedNetwork, Stacks


class TokenMetrics(NamedTuple):
    """Arrays of shape (beams,); surprisal and entropy are in nats."""

    distance: np.ndarray
    surprisal: np.ndarray
    entropy: np.ndarray


class BeamSearch:
    def __init__(self, network: PackedNetwork, ks: Sequence[int], fast_track: bool = True) -> None:
        self.stacks = Stacks(network)
        self._ks = np.array(ks, np.int64)
        self._word_ks = np.maximum(self._ks // 10, 1)
        self._fast_ks = np.maximum(self._ks // 100, 1) * fast_track
        self.reset()

    def reset(self) -> None:
        """Start a new sentence."""
        self._states, self._scores = np.array([FIRST]), np.zeros(1)
        self._beams = np.array([2 ** len(self._ks) - 1])
        self._log_mass = np.zeros(len(self._ks))
        self.stacks.keep_only(self._states)

    def step(self, token: int, log_share: float = 0.0) -> TokenMetrics:
        """Advance by one token; `log_share` is log P(word | token)."""
        states, scores, beams = self._states, self._scores, self._beams
        distance, n_arrived = np.zeros((2, len(self._ks)), np.int64)
        arrivals = []
        while len(states):
            after = self.stacks.successor_scores(states, scores, token)
            after[:, SHIFT] += log_share
            # Closing the root spends its probability, and leads to no next word.
            after[self.stacks.links[states, N_OPEN] <= 1, REDUCE] = -np.inf
            lexical, structural = _prune(
                after, states, beams, self._ks, self._fast_ks, distance, n_arrived
            )
            arrivals.append(lexical)
            parents, actions, scores, beams = structural
            states = self.stacks.extend(parents, actions) if len(parents) else parents

        parents, scores, beams = map(np.concatenate, zip(*arrivals, strict=True))
        order = np.argsort(-scores, kind="stable")
        parents, scores = parents[order], scores[order]
        beams, log_mass, entropy = _word_beams(scores, beams[order], self._word_ks)
        surprisal, self._log_mass = self._log_mass - log_mass, log_mass
        kept = np.flatnonzero(beams)
        self._states = self.stacks.shift(parents[kept], token)
        self._scores, self._beams = scores[kept], beams[kept]
        self.stacks.keep_only(self._states)
        return TokenMetrics(distance, surprisal, entropy)

    def best_actions(self, beam: int) -> list[int]:
        """The most probable analysis so far."""
        return self.stacks.actions_to(self._states[np.argmax(self._beams >> beam & 1)])

    def best_closed_actions(self, beam: int) -> list[int]:
        """The most probable analysis if the sentence ends here."""
        states, scores = self._closings(beam)
        return [*self.stacks.actions_to(states[np.argmax(scores)]), REDUCE]

    def end_probability(self, beam: int) -> float:
        """The share of the beam's probability that closes every phrase now."""
        return float(np.exp(self._closings(beam)[1] - self._log_mass[beam]).sum())

    def _closings(self, beam: int) -> tuple[np.ndarray, np.ndarray]:
        """Each analysis closed up to its root, and its score once that is closed too.

        The search is left as it was.
        """
        held = np.flatnonzero(self._beams >> beam & 1)
        states, scores = self._states[held], self._scores[held]
        closings = []
        while len(states):
            scores = self.stacks.successor_scores(states, scores, None)[:, REDUCE]
            at_root = self.stacks.links[states, N_OPEN] <= 1
            closings.append((states[at_root], scores[at_root]))
            states, scores = states[~at_root], scores[~at_root]
            if len(states):
                states = self.stacks.extend(states, np.full(len(states), REDUCE))
        states, scores = map(np.concatenate, zip(*closings, strict=True))
        return states, scores


@njit(cache=True, nogil=True)
def _best(scores: np.ndarray, count: int) -> np.ndarray:
    """Positions of the `count` highest finite scores; the earlier wins a tie."""
    top = -np.inf
    for score in scores:
        top = max(top, score)
    # A histogram by distance from the top leaves only one bin to be sorted.
    n_bins, bins_per_nat = 512, 16.0
    histogram = np.zeros(n_bins, np.int64)
    for score in scores:
        if score > -np.inf:
            histogram[int(min((top - score) * bins_per_nat, n_bins - 1))] += 1
    edge, n_above = 0, 0
    while edge < n_bins - 1 and n_above + histogram[edge] < count:
        n_above += histogram[edge]
        edge += 1
    chosen, on_edge = np.empty(n_above, np.int64), np.empty(histogram[edge], np.int64)
    n_chosen = n_on_edge = 0
    for position, score in enumerate(scores):
        depth = min((top - score) * bins_per_nat, n_bins - 1)
        if depth < edge + 1 and score > -np.inf:
            if depth < edge:
                chosen[n_chosen] = position
                n_chosen += 1
            else:
                on_edge[n_on_edge] = position
                n_on_edge += 1
    winners = np.argsort(-scores[on_edge], kind="mergesort")[: count - n_above]
    return np.concatenate((chosen, on_edge[winners]))


@njit(cache=True, nogil=True)
def _prune(
    after: np.ndarray,
    states: np.ndarray,
    beams: np.ndarray,
    ks: np.ndarray,
    fast_ks: np.ndarray,
    distance: np.ndarray,
    n_arrived: np.ndarray,
) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    """One pass of the loop for every beam, counted in `distance` and `n_arrived`.

    Returns the successors that reach the word (parent, score, beams), and those that a beam
    that is not yet full goes on with (parent, action, score, beams).
    """
    n_actions = after.shape[1]
    lexical, structural = np.zeros(len(states), np.int64), np.zeros(after.size, np.int64)
    for beam in range(len(ks)):
        bit = 1 << beam
        rows = np.flatnonzero(beams & bit)
        if len(rows) == 0:
            continue
        distance[beam] += 1
        fringe = after[rows]
        for row in _best(fringe[:, SHIFT].copy(), fast_ks[beam]):
            lexical[rows[row]] |= bit
            n_arrived[beam] += 1
            fringe[row, SHIFT] = -np.inf
        survivors = _best(fringe.ravel(), ks[beam])
        n_arrived[beam] += np.sum(survivors % n_actions == SHIFT)
        for survivor in survivors:
            row, action = rows[survivor // n_actions], survivor % n_actions
            if action == SHIFT:
                lexical[row] |= bit
            elif n_arrived[beam] < ks[beam]:
                structural[row * n_actions + action] |= bit
    arrived, going = np.flatnonzero(lexical), np.flatnonzero(structural)
    return (
        (states[arrived], after[:, SHIFT][arrived], lexical[arrived]),
        (states[going // n_actions], going % n_actions, after.ravel()[going], structural[going]),
    )


@njit(cache=True, nogil=True)
def _word_beams(
    scores: np.ndarray, beams: np.ndarray, word_ks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From arrivals, best first: who is kept, each word beam's log mass, and the entropies."""
    kept = np.zeros_like(beams)
    log_mass, entropy = np.empty(len(word_ks)), np.empty(len(word_ks))
    for beam in range(len(word_ks)):
        rows = np.flatnonzero(beams & (1 << beam))
        for row in rows[: word_ks[beam]]:
            kept[row] |= 1 << beam
        relative = scores[rows] - scores[rows[0]]
        weights = np.exp(relative)
        log_mass[beam] = scores[rows[0]] + np.log(weights[: word_ks[beam]].sum())
        entropy[beam] = np.log(weights.sum()) - (weights * relative).sum() / weights.sum()
    return kept, log_mass, entropy
