import mne
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, sparse, stats

from parsewave import InputError, cluster_test
from parsewave.stats.draws import over_participants
from parsewave.stats.permutation import t_values

CHAIN = sparse.coo_array(np.eye(6, k=1) + np.eye(6, k=-1))


def smooth(seed, n=7):
    noise = np.random.default_rng(seed).standard_normal((n, 20, 6))
    return ndimage.gaussian_filter(noise, (0, 1.5, 0.7)) + 0.05


def by_mne(X, adjacency, **options):
    return mne.stats.spatio_temporal_cluster_1samp_test(
        X, adjacency=adjacency, out_type="mask", verbose="error", **options
    )


def assert_same_clusters(ours, t, masks):
    np.testing.assert_allclose(ours.t, t, atol=1e-9)
    numbers = [ours.labels[mask][0] for mask in masks]
    assert sorted(numbers) == list(range(1, len(ours.masses) + 1))
    for number, mask in zip(numbers, masks, strict=True):
        assert ((ours.labels == number) == mask).all()
        assert ours.masses[number - 1] == pytest.approx(t[mask].sum())
    return np.array(numbers) - 1


@settings(max_examples=8)
@given(st.integers(0, 100))
def test_an_exact_test_equals_mnes(seed):
    ours = cluster_test(smooth(seed), CHAIN)
    t, masks, p, _ = by_mne(smooth(seed), CHAIN)
    assert len(ours.null) == 64
    np.testing.assert_allclose(ours.p_values[assert_same_clusters(ours, t, masks)], p)


def test_the_real_n400_equals_mnes(data):
    differences = []
    for path in sorted((data / "eeg/n400").glob("*-ave.fif")):
        pair = mne.read_evokeds(path, ["Violation", "Control"], verbose="error")
        differences.append(mne.combine_evoked(pair, [1, -1]).pick("eeg").crop(0, verbose="error"))
    adjacency, _ = mne.channels.find_ch_adjacency(differences[0].info, "eeg")
    X = np.array([evoked.data.T[::4] for evoked in differences])
    ours = cluster_test(X, adjacency, n_permutations=4000, seed=1)
    t, masks, p, _ = by_mne(X, adjacency, n_permutations=1000, seed=1)
    our_p = ours.p_values[assert_same_clusters(ours, t, masks)]
    assert (np.abs(our_p - p) <= 4 * np.sqrt(p * (1 - p) * (1 / 1000 + 1 / 4000)) + 0.003).all()
    assert (ours.p_values < 0.05).sum() == 1


@pytest.mark.parametrize("seed", range(2))
def test_tfce_equals_mnes(seed):
    ours = cluster_test(smooth(seed), CHAIN, method="tfce")
    scores, _, _, null = by_mne(smooth(seed), CHAIN, threshold={"start": 0, "step": 0.2})
    np.testing.assert_allclose(ours.strength, np.abs(scores), atol=1e-9)
    np.testing.assert_allclose(np.sort(ours.null), np.sort(np.abs(null)), rtol=1e-2)


def test_tfce_by_hand():
    # Two values a and b have t = (a + b) / |a - b|: here 2.5, 1.5 and -1.5 along time.
    X = np.array([[3.5, 2.5, -2.5], [1.5, 0.5, -0.5]])[:, :, np.newaxis]
    scores = cluster_test(X, np.zeros((1, 1)), method="tfce", tfce_step=1).strength[:, 0]
    np.testing.assert_allclose(scores, [2**0.5 + 4, 2**0.5, 1])


def test_the_result_depends_on_the_seed_alone():
    X = np.tile(smooth(0, 14), (1, 40, 1))
    one, three, other = (
        cluster_test(X, CHAIN, 900, s, n_jobs=n).null for s, n in [(0, 1), (0, 3), (1, 1)]
    )
    assert (one == three).all()
    assert (one != other).any()


def test_swapping_groups_gives_students_t():
    values, side = (
        np.random.default_rng(0).standard_normal((9, 3)),
        np.repeat([1.0, 0, -1], [4, 1, 5]),
    )
    draws = over_participants(values, side != 0, side, 50, 0)
    t = t_values(draws.weights[0] @ draws.columns, draws.dof)
    np.testing.assert_allclose(t, stats.ttest_ind(values[:4], values[4:]).statistic)


def test_a_silent_channel_is_harmless_and_bad_input_is_named():
    X = smooth(0)
    X[:, :, 2] = 0
    assert not cluster_test(X, CHAIN).t[:, 2].any()
    for arguments, message in [
        ((X[0], CHAIN), "participants, times, channels"),
        ((X, np.eye(5)), "adjacency must be"),
        ((X * np.nan, CHAIN), "NaN"),
        ((X, CHAIN, 0), "n_permutations"),
    ]:
        with pytest.raises(InputError, match=message):
            cluster_test(*arguments)
