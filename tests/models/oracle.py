"""Algorithm 1 of Hale et al. (2018), written literally: one state at a time, from the weights.

It shares no code with the search, and keeps the stack, the full softmaxes and the sorting plain.
"""

from functools import cached_property

import numpy as np
from scipy.special import expit


def log_sum(values):
    top = np.max(values)
    return top + np.log(np.sum(np.exp(np.subtract(values, top))))


class Network:
    def __init__(self, stored):
        self.weights, self.vocabulary = stored.weights, stored.vocabulary
        self.kind, self.width, self.layers = (
            stored.shape.kind,
            stored.shape.width,
            stored.shape.layers,
        )
        self.zero = (np.zeros(self.width, np.float32),) * 2

    def cell(self, name, entry, state):
        w = self.weights
        gates = w[f"{name}.input"] @ entry + w[f"{name}.recurrent"] @ state[0] + w[f"{name}.bias"]
        enter, forget, show, candidate = gates.reshape(4, -1)
        cell = expit(forget) * state[1] + expit(enter) * np.tanh(candidate)
        return expit(show) * np.tanh(cell), cell

    def push(self, stack, entry, open_label=None):
        states, fed = [], entry
        for layer in range(self.layers):
            states.append(
                self.cell(f"stack.{layer}", fed, stack[-1][2][layer] if stack else self.zero)
            )
            fed = states[-1][0]
        return (*stack, (entry, open_label, states))

    def symbol(self, index):
        return 5 * self.weights["symbols"][index]

    def reduce(self, stack, label):
        if self.kind == "rnng_nocomp":
            return self.push(stack, self.symbol(2 + 2 * label))
        bracket = max(i for i, element in enumerate(stack) if element[1] is not None)
        mother, *daughters = (element[0] for element in stack[bracket:])
        ends = []
        for name, order in (("compose_forward", daughters), ("compose_backward", daughters[::-1])):
            state = self.zero
            for entry in (mother, *order):
                state = self.cell(name, entry, state)
            ends.append(state[0])
        w = self.weights
        return self.push(
            stack[:bracket], np.tanh(w["compose.weight"] @ np.concatenate(ends) + w["compose.bias"])
        )

    def log_word(self, summary, token):
        w, vocabulary = self.weights, self.vocabulary
        group = vocabulary.class_of[token]
        first, end = vocabulary.class_starts[group : group + 2]
        classes = (w["classes"] @ summary + w["class_bias"]).astype(float)
        members = (w["tokens"][first:end] @ summary + w["token_bias"][first:end]).astype(float)
        return classes[group] - log_sum(classes) + members[token - first] - log_sum(members)


class State:
    """Actions are 0 (generate `token`), 1 (reduce), and 2 + i (open label i)."""

    def __init__(self, network, parent=None, action=None, score=0.0, token=None):
        self.network, self.parent, self.action = network, parent, action
        self.score, self.token = score, token

    @cached_property
    def history(self):
        return (*self.parent.history, self.action) if self.parent else ()

    @cached_property
    def open_labels(self):
        if not self.parent:
            return ()
        labels = self.parent.open_labels
        return {0: labels, 1: labels[:-1]}.get(self.action, (*labels, self.action - 2))

    @cached_property
    def stack(self):
        network = self.network
        if not self.parent:
            return network.push((), network.symbol(0))
        if self.action == 0:
            return network.push(self.parent.stack, 5 * network.weights["tokens"][self.token])
        if self.action == 1:
            return network.reduce(self.parent.stack, self.parent.open_labels[-1])
        label = self.action - 2
        return network.push(self.parent.stack, network.symbol(1 + 2 * label), label)

    def successors(self, token, log_share):
        network, w = self.network, self.network.weights
        summary = np.maximum(w["summary.weight"] @ self.stack[-1][2][-1][0] + w["summary.bias"], 0)
        logits = (w["actions.weight"] @ summary + w["actions.bias"]).astype(float)
        legal = [0] if self.open_labels else []
        if self.action in (0, 1):
            legal.append(1)
        too_many_in_a_row = len(self.history) >= 8 and min(self.history[-8:]) >= 2
        if not too_many_in_a_row and len(self.open_labels) < 100:
            legal += range(2, len(logits))
        scores = self.score + logits - log_sum(logits[legal])
        scores[0] += network.log_word(summary, token) + log_share
        return [State(network, self, action, float(scores[action]), token) for action in legal]


def best(states, count):
    """In their own order. The sort is stable, so the earlier state wins a tie."""
    chosen = set(map(id, sorted(states, key=lambda state: -state.score)[:count]))
    return [state for state in states if id(state) in chosen]


def search(stored, tokens, k, fast_track=True):
    """(tokens, 3): distance, surprisal and entropy at each token of one sentence."""
    beam, rows = [State(Network(stored))], []
    for word in tokens:
        token, log_share = stored.vocabulary.lookup(word)
        thisword, nextword, distance = beam, [], 0
        while len(nextword) < k and thisword:
            distance += 1
            fringe = [new for state in thisword for new in state.successors(token, log_share)]
            fringe = [s for s in fringe if not (s.action == 1 and len(s.parent.open_labels) == 1)]
            fast = best([s for s in fringe if s.action == 0], max(k // 100, 1) if fast_track else 0)
            nextword += fast
            thisword = []
            for state in best([s for s in fringe if s not in fast], k):
                (nextword if state.action == 0 else thisword).append(state)
        before = log_sum([state.score for state in beam])
        beam = sorted(nextword, key=lambda state: -state.score)[: max(k // 10, 1)]
        log_p = np.array([state.score for state in nextword])
        log_p -= log_sum(log_p)
        rows.append((distance, before - log_sum([s.score for s in beam]), -np.exp(log_p) @ log_p))
    return np.array(rows)
