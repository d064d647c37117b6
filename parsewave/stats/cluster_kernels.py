"""Clusters and TFCE scores of (times, channels) maps of correlations.

A point's neighbours are its channel at the times before and after, and the adjacent channels at
its own time: `neighbours[starts[c] : starts[c + 1]]` for channel c.
"""

import numpy as np
from numba import njit


@njit(inline="always")
def _t_of(r: float, dof: int) -> float:
    return r * np.sqrt(dof / max(1.0 - r * r, 1e-12))


@njit(cache=True, nogil=True)
def cluster_masses(
    r: np.ndarray, dof: int, limit: float, starts: np.ndarray, neighbours: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's cluster, counted from 1 (0 is none), and each cluster's sum of t.

    A cluster is a connected set of points of one sign with |r| over `limit`.
    """
    n_channels, flat = r.shape[1], r.ravel()
    n = len(flat)
    # A row of padding on each side spares the search its bounds checks.
    signs = np.zeros(n + 2 * n_channels, np.int8)
    inside = signs[n_channels : n_channels + n]
    for point in range(n):
        inside[point] = np.int8(flat[point] > limit) - np.int8(flat[point] < -limit)
    labels, queue = np.zeros(n, np.int32), np.empty(n + 1, np.int32)
    masses, n_clusters = np.empty(n), 0
    for seed in range(n):
        sign = inside[seed]
        if sign == 0:
            continue
        inside[seed], queue[0] = 0, seed + n_channels
        done, end, mass = 0, 1, 0.0
        while done < end:
            point = queue[done]
            done += 1
            labels[point - n_channels] = n_clusters + 1
            mass += _t_of(np.float64(flat[point - n_channels]), dof)
            channel = np.uint32(point) % np.uint32(n_channels)
            for index in range(starts[channel] - 2, starts[channel + 1]):
                if index < starts[channel]:
                    other = np.uint32(point + n_channels * (2 * (starts[channel] - index) - 3))
                else:
                    other = np.uint32(point - channel + neighbours[np.uint32(index)])
                joins = signs[other] == sign  # used without a branch, which would mispredict
                queue[np.uint32(end)] = other
                end += joins
                signs[other] *= not joins
        masses[n_clusters] = mass
        n_clusters += 1
    return labels.reshape(r.shape), masses[:n_clusters]


@njit(cache=True, nogil=True)
def tfce_scores(
    r: np.ndarray, dof: int, step: float, starts: np.ndarray, neighbours: np.ndarray
) -> np.ndarray:
    """The sum over heights h = 0, step, … below |t| of h² · √(cluster size at h) · step.

    Points join from the highest down, in a union-find forest. A root collects its cluster's
    score when its size changes, and a point's score is the sum along its path to the root.
    """
    n_channels, flat = r.shape[1], r.ravel()
    n = len(flat)
    level = np.empty(n, np.int32)  # the highest height that the point is over
    for point in range(n):
        level[point] = min(np.ceil(abs(_t_of(np.float64(flat[point]), dof)) / step), 1e5) - 1
    top = max(level.max(), 0)
    weight_up_to = np.cumsum((np.arange(top + 1) * step) ** 2 * step)
    first = np.zeros(top + 2, np.int32)
    for point in range(n):
        if level[point] > 0:
            first[top - level[point] + 1] += 1
    first = np.cumsum(first)
    order = np.empty(first[-1], np.int32)
    for point in range(n):
        if level[point] > 0:
            order[first[top - level[point]]] = point
            first[top - level[point]] += 1

    signs = np.zeros(n + 2 * n_channels, np.int8)  # padded as above; 0 until a point has joined
    parent, size = np.arange(n).astype(np.int32), np.ones(n, np.int32)
    gain, unpaid_from = np.zeros(n), np.zeros(n)
    for point in order:
        sign, now = np.int8(1 if flat[point] > 0 else -1), weight_up_to[level[point]]
        root, unpaid_from[point] = point, now
        channel = np.uint32(point) % np.uint32(n_channels)
        for index in range(starts[channel] - 2, starts[channel + 1]):
            if index < starts[channel]:
                other = point + n_channels * (2 * (starts[channel] - index) - 3)
            else:
                other = point - channel + neighbours[np.uint32(index)]
            if signs[np.uint32(other + n_channels)] != sign:
                continue
            while parent[np.uint32(other)] != other:
                other = parent[np.uint32(other)]
            if other != root:
                for each in (np.int64(root), np.int64(other)):
                    if unpaid_from[each] != now:
                        gain[each] += np.sqrt(size[each]) * (unpaid_from[each] - now)
                        unpaid_from[each] = now
                if size[root] <= size[other]:
                    root, other = other, root
                parent[other] = root
                size[root] += size[other]
                gain[other] -= gain[root]
        signs[point + n_channels] = sign

    scores = np.zeros(n)
    for point in order:
        node = point
        while parent[node] != node:
            scores[point] += gain[node]
            node = parent[node]
        scores[point] += gain[node] + np.sqrt(size[node]) * unpaid_from[node]
    return scores.reshape(r.shape)


@njit(cache=True, nogil=True)
def largest(
    maps: np.ndarray,
    dof: int,
    limit: float,
    step: float,
    starts: np.ndarray,
    neighbours: np.ndarray,
) -> np.ndarray:
    """Each map's largest TFCE score if there is a `step`, else its largest absolute mass."""
    result = np.zeros(len(maps))
    for index in range(len(maps)):
        if step:
            result[index] = tfce_scores(maps[index], dof, step, starts, neighbours).max()
        else:
            for mass in cluster_masses(maps[index], dof, limit, starts, neighbours)[1]:
                result[index] = max(result[index], abs(mass))
    return result
