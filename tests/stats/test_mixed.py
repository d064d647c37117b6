"""The reference values are from R's lme4 1.1.31, on `trials` written to CSV:

small <- lmer(y ~ a + b + (1 | participant), trials, REML = FALSE)
c(deviance(small), anova(small, update(small, . ~ . + target))$Chisq[2])
"""

import numpy as np
import pytest

from parsewave.stats.mixed import RandomIntercepts

CASES = {
    (0, 33, 900, 1.0): (129360.873547, 128.874879),
    (1, 5, 20, 8.0): (474.005851, 0.350889),
    (2, 12, 100, 0.0): (5576.596337, 0.283101),
    (3, 33, 900, 0.1): (127049.198803, 80.448132),
}


def trials(seed, n_participants, n_words, intercept_sd):
    """Each participant's (words, [a, b, target, y]); unbalanced, and from the frozen generator."""
    rng, participants = np.random.RandomState(seed), []
    for _ in range(n_participants):
        x = rng.standard_normal(
            (rng.randint(n_words // 2, n_words), 3)
        ) + 0.3 * rng.standard_normal(3)
        x[:, 2] += x[:, 0]
        y = (
            x @ [0.5, -0.2, 0.3]
            + intercept_sd * rng.standard_normal()
            + 5 * rng.standard_normal(len(x))
        )
        participants.append(np.column_stack([x, y]))
    return participants


@pytest.mark.parametrize("case", CASES)
def test_deviance_and_likelihood_ratio_equal_lme4s(case):
    model = RandomIntercepts(trials(*case))
    small, large = model.deviance([0, 1]), model.deviance([0, 1, 2])
    assert (small, small - large) == pytest.approx(CASES[case], abs=1e-3)
    in_volts = RandomIntercepts([rows * [1e3, 1e-7, 1, 1e-6] for rows in trials(*case)])
    assert in_volts.deviance([0, 1]) - in_volts.deviance([0, 1, 2]) == pytest.approx(
        CASES[case][1], abs=1e-3
    )
