"""A session whose nodes are killed at random moments, and its undisturbed twin."""

import shutil
import time

import numpy as np

from tests.cli.records import read_evokeds
from tests.live import lab

NODES = ["clock", "words", "parser", "regression", "dashboard", "outlet", "calibration"]


def kill_at_random(session, n_kills, mean_seconds, seed=0):
    """Gives the nodes that were hit."""
    rng, hit = np.random.default_rng(seed), []
    while len(hit) < n_kills:
        time.sleep(rng.exponential(mean_seconds))  # the random moment itself
        assert session.process.poll() is None, session.printed
        node = NODES[len(hit) % len(NODES)] if len(hit) < 4 else str(rng.choice(NODES))
        hit += [node] * session.kill(node)
    return hit


def undisturbed_twin(out, twin):
    """The same arrivals through nodes that nobody kills."""
    shutil.copytree(out / "journal", twin / "journal")
    with lab.Running(twin, "resume", twin) as session:
        record = session.end()
    assert record.session["restarts"] == {}
    return record


def differences(one, other):
    """Whether words.csv differs; and the coefficients that differ, and by how much at most."""
    n_unequal, largest = 0, 0.0
    for name in ("betas-ave.fif", "stderr-ave.fif"):
        ours, theirs = read_evokeds(one / name), read_evokeds(other / name)
        assert list(ours) == list(theirs)
        for a, b in zip(ours.values(), theirs.values(), strict=True):
            n_unequal += int((a.data != b.data).sum())
            largest = max(largest, np.abs(a.data - b.data).max() / np.abs(b.data).max())
    return (
        (one / "words.csv").read_bytes() != (other / "words.csv").read_bytes(),
        n_unequal,
        largest,
    )
