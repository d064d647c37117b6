import numpy as np

from parsewave.stats.draws import Cell, over_words
from tests.stats.null_studies import any_below, simulated_verdicts


def test_story_locked_activity_fools_the_participants_test_and_not_the_verdict():
    studies = [[*clusters, *regions] for clusters, regions in map(simulated_verdicts, range(400))]
    assert np.mean([any_below(study, "p_subjects") for study in studies]) > 0.5
    assert np.mean([any_below(study, "p_corrected") for study in studies]) <= 0.07


def test_a_real_effect_is_reliable_in_its_cluster_and_its_region():
    clusters, regions = simulated_verdicts(0, effect=0.5)
    assert clusters[0].p_corrected[0] < 0.05
    assert regions[0].p_corrected[0] < 0.05


def test_each_draw_is_the_partial_correlation_of_the_shifted_residual_over_its_spread():
    rng = np.random.default_rng(0)
    controls, eeg = rng.standard_normal((30, 2)), rng.standard_normal((30, 3))
    target, counts = rng.standard_normal(30) + controls[:, 0], rng.integers(1, 9, 30)
    design, weight = np.column_stack([controls, np.ones(30)]), np.sqrt(counts)[:, np.newaxis]

    def residual(values):
        return values - design @ np.linalg.lstsq(weight * design, weight * values)[0]

    left = residual(target[:, np.newaxis])
    x = weight * residual(np.hstack([np.roll(left, -shift) for shift in range(30)]))
    expected = (x / np.linalg.norm(x, axis=0)).T @ (weight * residual(eeg))
    expected /= np.sqrt(27 * np.mean(expected**2, axis=0))
    draws = over_words([[Cell(target, controls, counts, eeg)]], 30)
    np.testing.assert_allclose(draws.weights @ draws.columns, expected)
    assert draws.dof == 30 - 4
