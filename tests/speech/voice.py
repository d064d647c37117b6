import numpy as np


def glide(hertz, seconds, sfreq):
    """A buzz whose pitch passes through these values, with 0.2 s of silence on each side."""
    n_samples = round(seconds * sfreq)
    pitch = np.interp(np.linspace(0, len(hertz) - 1, n_samples), range(len(hertz)), hertz)
    phase = 2 * np.pi * np.cumsum(pitch) / sfreq
    buzz = sum(np.sin(n * phase) / n**1.5 for n in range(1, 12))
    return np.pad(0.2 * buzz, round(0.2 * sfreq)).astype(np.float32)
