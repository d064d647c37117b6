"""The cluster test beside MNE's, at 33 x 500 x 61, on one core and on all.

python -m benchmarks.cluster
"""

import os
from functools import partial

import mne
import numpy as np
from scipy import ndimage, sparse
from threadpoolctl import threadpool_limits

from benchmarks.timing import seconds
from parsewave import cluster_test
from parsewave.eeg import simulation
from parsewave.eeg.settings import EegSettings
from parsewave.io.montage import adjacency_of, layout_of


def main():
    layout = layout_of(mne.create_info(simulation.CAP_61, 500.0, "eeg"), EegSettings())
    noise = simulation.background(layout.positions, 33 * 500, 500.0, np.random.default_rng(0))
    X = ndimage.gaussian_filter1d(noise.T.astype(float), 2, axis=0).reshape(33, 500, 61)
    adjacency = sparse.coo_array(adjacency_of(layout))
    theirs = partial(
        mne.stats.spatio_temporal_cluster_1samp_test, X, adjacency=adjacency, verbose="error"
    )
    for method, threshold, count in [
        ("mass", None, 1000),
        ("tfce", {"start": 0, "step": 0.2}, 100),
    ]:
        for n_jobs in (1, os.cpu_count()):
            with threadpool_limits(n_jobs):
                theirs(
                    threshold=threshold, n_permutations=4, n_jobs=n_jobs
                )  # compiles, starts workers
                slow = seconds(
                    partial(theirs, threshold=threshold, n_permutations=count, n_jobs=n_jobs)
                )
                fast = seconds(
                    partial(cluster_test, X, adjacency, count, method=method, n_jobs=n_jobs), 3
                )
            print(
                f"{method}, {count} permutations, {n_jobs} cores: MNE {slow:.2f} s, ours "
                f"{fast:.3f} s: {slow / fast:.1f} times"
            )


if __name__ == "__main__":
    main()
