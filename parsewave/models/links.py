"""The symbolic side of parser states: a table of parent pointers, and what each state may do.

A state is a row. Nothing is copied when it is extended: its successor points back at it.
"""

import numpy as np
from numba import njit

from parsewave.models.derivation import OPEN, REDUCE, SHIFT
from parsewave.models.kernels import log_sum_exp

MAX_CONSECUTIVE_OPENS = 8
MAX_OPEN_CONSTITUENTS = 100

PREVIOUS = 0  # the state before the last action
ACTION = 1  # that action
BELOW = 2  # the state whose stack is this one's without its top entry
BRACKET = 3  # the state that opened the innermost open constituent
N_OPEN = 4
N_CONSECUTIVE_OPENS = 5
N_FIELDS = 6

EMPTY, FIRST = 0, 1
"""The rows for no stack at all, and for the stack at the start of a sentence."""


@njit(cache=True, nogil=True)
def link(
    links: np.ndarray, parents: np.ndarray, actions: np.ndarray, new: np.ndarray, pops: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Fill the rows `new`. A REDUCE takes its phrase off the stack only if it `pops`.

    Returns each one's label (opened or closed) and state below; then the states below without
    repeats among neighbours, and each one's place in those, so that siblings can share work.
    """
    labels, below = np.zeros_like(new), parents.copy()
    distinct, place, n_distinct = np.empty_like(new), np.empty_like(new), 0
    for i in range(len(new)):
        parent, action, state = links[parents[i]], actions[i], links[new[i]]
        state[PREVIOUS], state[ACTION], state[N_CONSECUTIVE_OPENS] = parents[i], action, 0
        state[BRACKET], state[N_OPEN] = parent[BRACKET], parent[N_OPEN]
        if action >= OPEN:
            labels[i], state[BRACKET] = action - OPEN, new[i]
            state[N_OPEN] += 1
            state[N_CONSECUTIVE_OPENS] = parent[N_CONSECUTIVE_OPENS] + 1
        elif action == REDUCE:
            bracket = links[parent[BRACKET]]
            labels[i], state[BRACKET] = bracket[ACTION] - OPEN, links[bracket[PREVIOUS], BRACKET]
            state[N_OPEN] -= 1
            if pops:
                below[i] = bracket[PREVIOUS]
        state[BELOW] = below[i]
        if i == 0 or below[i] != below[i - 1]:
            distinct[n_distinct] = below[i]
            n_distinct += 1
        place[i] = n_distinct - 1
    return labels, below, distinct[:n_distinct], place


@njit(cache=True, nogil=True)
def daughters(links: np.ndarray, states: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The innermost open phrase's entries, left to right and reversed, and their number."""
    lengths = np.zeros_like(states)
    for i, state in enumerate(states):
        while state != links[states[i], BRACKET]:
            lengths[i] += 1
            state = links[state, BELOW]
    forward = np.zeros((len(states), lengths.max()), np.int64)
    backward = np.zeros_like(forward)
    for i, state in enumerate(states):
        for position in range(lengths[i]):
            backward[i, position] = forward[i, lengths[i] - 1 - position] = state
            state = links[state, BELOW]
    return forward, backward, lengths


@njit(cache=True, nogil=True)
def unreachable(links: np.ndarray, states: np.ndarray) -> np.ndarray:
    """The rows that are in the history of none of these states."""
    free = np.ones(len(links), np.bool_)
    free[EMPTY] = free[FIRST] = False
    for state in states:
        while free[state]:
            free[state] = False
            state = links[state, PREVIOUS]
    return np.flatnonzero(free)


@njit(cache=True, nogil=True)
def legal_scores(
    links: np.ndarray, states: np.ndarray, scores: np.ndarray, logits: np.ndarray, n_actions: int
) -> np.ndarray:
    """(states, actions) score after each action, normalised over the legal ones; else -inf."""
    after = np.full((len(states), n_actions), -np.inf)
    allowed = np.empty(n_actions, np.float32)
    for i in range(len(states)):
        state, row = links[states[i]], logits[i]
        can_shift = state[N_OPEN] > 0 or n_actions == OPEN
        can_reduce = states[i] != FIRST and state[ACTION] < OPEN
        can_open = (
            state[N_OPEN] < MAX_OPEN_CONSTITUENTS
            and state[N_CONSECUTIVE_OPENS] < MAX_CONSECUTIVE_OPENS
        )
        end = n_actions if can_open else OPEN
        for action in range(end):
            allowed[action] = row[action]
        if not can_shift:
            allowed[SHIFT] = -1e9
        if not can_reduce:
            allowed[REDUCE] = -1e9
        base = scores[i] - log_sum_exp(allowed[:end])
        for action in range(end):
            if allowed[action] > -1e9:
                after[i, action] = base + row[action]
    return after
