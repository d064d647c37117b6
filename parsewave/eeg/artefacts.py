"""Bad channels and ocular components, found in a sample of band-passed EEG."""

import warnings

import numpy as np

_FLAT, _NOISY = 0.02, 5.0  # times the median channel's spread
_UNRELATED, _USUALLY_RELATED = 0.4, 0.7
_MAX_COMPONENTS = 20
_FOLLOWS_EOG = 0.5
_FALLS_TO = 0.6
_SPIKY = 2.0  # excess kurtosis
_EYE_DIRECTION = np.array([0.0, 1.0, 0.0])


def find_bad_channels(data: np.ndarray) -> dict[int, str]:
    """Row of the (channels, samples) data to the reason why it is bad."""
    broken = ~np.isfinite(data).all(axis=1)
    data = np.where(broken[:, np.newaxis], 0.0, data)
    spread = np.median(np.abs(data), axis=1)
    usual = np.median(spread)
    # Clipping keeps blinks and other rare events from deciding how channels are related.
    clipped = np.clip(data, -5 * spread[:, np.newaxis], 5 * spread[:, np.newaxis])
    clipped /= np.maximum(np.linalg.norm(clipped, axis=1, keepdims=True), 1e-300)
    closest = np.abs(clipped @ clipped.T - np.eye(len(data))).max(axis=1)
    faults = {
        "unlike every other": (closest < _UNRELATED) & (np.median(closest) > _USUALLY_RELATED),
        "noisy": spread > _NOISY * usual,
        "flat": spread <= _FLAT * usual,
        "not finite": broken,
    }
    return {int(row): reason for reason, rows in faults.items() for row in np.flatnonzero(rows)}


def remove_ocular(
    data: np.ndarray, eog: np.ndarray, directions: np.ndarray
) -> tuple[np.ndarray, int]:
    """The (channels, channels) matrix that takes out the ocular components, and their number.

    A component is ocular if it follows an EOG channel and is strongest in the front half, or if
    it is spiky and confined to just above the eyes. `directions` are (channels, 3) unit vectors.
    """
    from picard import picard

    data = data - data.mean(axis=1, keepdims=True)
    power, axes = (part[..., ::-1] for part in np.linalg.eigh(data @ data.T / data.shape[1]))
    count = min(_MAX_COMPONENTS, int((power > 1e-8 * power[0]).sum()))
    if count < 2:
        return np.eye(len(data)), 0
    whitener = (axes[:, :count] / np.sqrt(power[:count])).T
    with warnings.catch_warnings():
        # Gaussian background never settles on a rotation; the eyes are found long before.
        warnings.filterwarnings("ignore", "Picard did not converge")
        _, rotation, sources = picard(
            whitener @ data,
            ortho=False,
            extended=False,
            whiten=False,
            max_iter=100,
            tol=1e-4,
            w_init=np.eye(count),
        )
    unmixing = rotation @ whitener
    mixing = np.linalg.pinv(unmixing)

    sources = sources / sources.std(axis=1, keepdims=True)
    facing = directions @ _EYE_DIRECTION
    fields = np.abs(mixing - np.median(mixing, axis=0))
    peak, frontmost = facing[fields.argmax(axis=0)], np.fmax.reduce(facing)
    # A blink has fallen to a third by the F row. A frontal brain source is as strong there.
    behind = fields[facing < frontmost - 0.3].max(axis=0, initial=0) / fields.max(axis=0)
    is_at_eyes = (peak > max(frontmost - 0.2, 0.5)) & (behind < _FALLS_TO)
    is_ocular = ((sources**4).mean(axis=1) - 3 > _SPIKY) & is_at_eyes
    for channel in eog[eog.std(axis=1) > 0]:
        follows = np.abs(sources @ (channel - channel.mean())) / (len(channel) * channel.std())
        is_ocular |= (follows > _FOLLOWS_EOG) & ~(peak < 0.5)
    removed = mixing[:, is_ocular] @ unmixing[is_ocular]
    return np.eye(len(data)) - removed, int(is_ocular.sum())
