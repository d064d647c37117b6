"""Words land on their sample through drifting, offset and jumping clocks."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parsewave.eeg.epochs import Epocher
from parsewave.eeg.preparation import Preparation
from parsewave.eeg.settings import EegSettings, EpochSettings
from parsewave.eeg.timeline import SenderClock
from parsewave.nodes.clock import SessionClock
from parsewave.nodes.messages import ClockOffset, EegStamps, Notice, RawMarker, Tick, WordMarker
from tests.live.troubled import CLAIMED, GAP_AT, RESET_AT, TRUE_RATE, troubled

ZERO = 7000.0


def events_of(arrivals, sfreq=CLAIMED):
    config = {"streams": {"eeg_delay": 0.0}}
    clock = SessionClock(
        SimpleNamespace(is_live=True, stream=SimpleNamespace(sfreq=sfreq), config=config)
    )
    ordered = sorted(arrivals, key=lambda arrival: arrival.arrived)
    return [event for arrival in ordered for event in clock.step(arrival)] + list(clock.finish())


def landing_errors(jump, words_jump, offsets_tell, phase, seconds=55):
    """Samples by which words miss the truth, and the times of those that are excluded."""
    sent, stamps = troubled(seconds, phase)
    times, rng = sent / TRUE_RATE, np.random.default_rng(phase)

    def on_amplifier(time):  # another machine's clock: 321 s ahead, and 40 ppm fast
        return ZERO + 321 + time * (1 + 40e-6) + jump * (time >= RESET_AT)

    stamps = on_amplifier(times) + stamps - times
    arrivals = [
        EegStamps(
            stamps[n : n + 12], ZERO + times[n : n + 12][-1] + rng.uniform(0.001, 0.015), False
        )
        for n in range(0, len(sent), 12)
    ]
    onsets = np.arange(5, seconds - 6, 0.31)
    for time in np.arange(0, seconds, 2.0):
        offset = ZERO + time - on_amplifier(time) + jump * (time >= RESET_AT) * (not offsets_tell)
        for role in ["eeg"] + ["words"] * words_jump:
            arrivals.append(ClockOffset(offset + rng.normal(0, 1e-4), ZERO + time, role))
    for time in onsets:
        stamp = on_amplifier(time) if words_jump else ZERO + time
        arrivals.append(RawMarker("words", "w", stamp, ZERO + time + 0.001))

    events = events_of(arrivals)
    setup = Preparation(
        CLAIMED, np.arange(1), np.eye(1), np.eye(3301)[1650], np.zeros((0, 2)), np.zeros(0)
    )
    epocher = Epocher(setup, EegSettings(reject="none"), EpochSettings(baseline="none"))
    for tick in (event for event in events if isinstance(event, Tick)):
        epocher.add_edges(tick.resets)
        epocher.push(
            1.0 * sent[tick.n_samples - len(tick.times) : tick.n_samples, np.newaxis], tick.times
        )
    epochs = [epocher.take(event.time) for event in events if isinstance(event, WordMarker)]
    assert {epoch.status for epoch in epochs} == {"used", "gap"}
    used = np.array([epoch.data is not None for epoch in epochs])
    found = np.array([epoch.data[0, 150] for epoch in epochs if epoch.data is not None])
    return found - onsets[used] * TRUE_RATE, onsets[~used]


@pytest.mark.parametrize("jump", [-200_000, -30, 30, 200_000])
@pytest.mark.parametrize(
    ("words_jump", "offsets_tell"), [(True, False), (False, False), (False, True), (True, True)]
)
def test_a_wrong_rate_real_jitter_a_gap_and_a_reset(data, jump, words_jump, offsets_tell):
    errors, excluded = landing_errors(jump, words_jump, offsets_tell, phase=abs(jump + 7) % 2000)
    assert np.abs(errors).max() <= 1
    assert np.any((excluded > GAP_AT - 1) & (excluded < GAP_AT + 0.5))
    assert len(excluded) <= 15


@given(st.floats(-1e-4, 1e-4), st.integers(0, 99))
def test_offsets_follow_drift_without_steps_and_ignore_an_outlier(drift, seed):
    rng, clock, pieces = np.random.default_rng(seed), SenderClock(), []
    for time in range(0, 200, 2):
        clock.measure(time, 5 + drift * time + rng.normal(0, 1e-4) + 0.3 * (time == 100))
        pieces.append(clock.synchronise(time + np.arange(200) / 100))
    stamps, live = np.arange(20_000) / 100, np.concatenate(pieces)
    np.testing.assert_allclose(live, clock.synchronise(stamps), atol=1e-9)  # as from a file
    assert np.abs(live - stamps - 5 - drift * stamps)[3000:].max() < 4e-4
    assert np.abs(np.diff(live) - 0.01).max() < 2e-5


def test_unix_time_stamps_are_placed_by_arrival_and_a_strangers_marker_is_not():
    stamps = 1.8e9 + np.arange(1000) / 100
    arrivals = [
        EegStamps(stamps[n : n + 10], ZERO + (n + 9) / 100, False) for n in range(0, 1000, 10)
    ]
    said = {"same clock": 1.8e9 + 7, "LSL's": ZERO + 7, "neither": 9e5}
    events = events_of(
        [*arrivals, *(RawMarker("words", *each, ZERO + 7) for each in said.items())], 100
    )
    times = [event.time - ZERO for event in events if isinstance(event, WordMarker)]
    np.testing.assert_allclose(times, [7, 7, np.nan], atol=1e-5)
    assert len([event for event in events if isinstance(event, Notice)]) == 2
