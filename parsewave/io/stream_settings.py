"""Which LSL streams are taken, from the network or from an XDF file, and what they omit."""

from pydantic import Field, PositiveFloat, field_validator

from parsewave.settings import Settings

_VOLTS_PER_UNIT = {
    name: 10.0**power
    for power, names in {
        0: "v volt volts",
        -3: "mv millivolt millivolts",
        -6: "uv µv μv microv microvolt microvolts",
        -9: "nv nanovolt nanovolts",
    }.items()
    for name in [*names.split(), str(power)]  # mne-lsl writes the power of ten
}


def volts_per(unit: str) -> float | None:
    return _VOLTS_PER_UNIT.get(unit.strip().lower())


class StreamSettings(Settings):
    eeg: str = ""
    markers: str = ""
    words: str = ""
    audio: str = ""
    unit: PositiveFloat | None = None
    """In volts."""
    sfreq: PositiveFloat | None = None
    eeg_delay: float = Field(default=0.0, ge=-1, le=1)
    wait_seconds: float = Field(default=20.0, gt=0)

    @property
    def has_words(self) -> bool:
        return bool(self.words or self.audio)

    @field_validator("unit", mode="before")
    @classmethod
    def _by_name(cls, unit: object) -> object:
        if isinstance(unit, str) and volts_per(unit) is None:
            raise ValueError("it is V, mV, uV, nV, or the volts in one step as a number")
        return volts_per(unit) if isinstance(unit, str) else unit
