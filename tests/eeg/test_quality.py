import numpy as np
import pytest

from parsewave.eeg.quality import amplitudes, channel_faults, check_timing

NUMBERS = np.arange(3000)


@pytest.mark.parametrize(
    ("stamps", "level", "text"),
    [
        (NUMBERS / 1000.012, "ok", "1000.01 Hz measured"),
        (NUMBERS // 125 / 8 + NUMBERS % 125 * 1e-6, "ok", "jitter 36"),  # sent in bursts
        (NUMBERS / 1000 + 0.2 * (NUMBERS > 1500), "warning", "6% of the samples did not arrive"),
        (NUMBERS / 550, "failed", "550.00 Hz measured"),
        (NUMBERS / 1000 + NUMBERS // 55 * 0.045, "failed", ""),  # 55 of each 100 arrive
    ],
)
def test_the_rate_is_measured_between_gaps(stamps, level, text):
    finding = check_timing(stamps, 1000)
    assert (finding.level, text in finding.text) == (level, True), finding


def test_offsets_and_a_few_nans_make_no_channel_bad():
    data = np.random.default_rng(0).standard_normal((3000, 6)) * [1, 1, 1, 0, 9, 1] + 5e4
    data[700, 1] = data[:, 5] = np.nan
    assert channel_faults(amplitudes(data, 1000)) == ["", "", "", "flat", "noisy", "NaN"]
