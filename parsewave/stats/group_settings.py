"""Settings of the tests across participants. Times are seconds from a word's onset."""

from typing import Literal, Self

from pydantic import Field, model_validator

from parsewave.settings import OneOrMore, Settings

STUDY_THRESHOLD = 0.001
"""`analyze`'s cluster-forming p. At 0.05, slow noise forms clusters over the whole head, and after
correction across targets even a strong focal effect is lost among them."""


class ClusterSettings(Settings):
    method: Literal["mass", "tfce"] = "mass"
    threshold: float = Field(default=0.05, gt=0, lt=1)
    tfce_step: float = Field(default=0.2, ge=0.01)
    n_permutations: int = Field(default=1000, ge=2, le=1_000_000)
    seed: int = Field(default=0, ge=0)
    alpha: float = Field(default=0.05, gt=0, lt=1)
    tmin: float = 0.0
    tmax: float = 10.0
    decim: int = Field(default=1, ge=1)
    against: Literal["zero", "shuffled"] = "zero"
    word_classes: OneOrMore[Literal["content", "function"]] = Field(
        default=["content"], min_length=1
    )
    contrasts: list[tuple[str, str]] = []


class Region(Settings):
    channels: OneOrMore[str] = Field(min_length=1)
    tmin: float
    tmax: float

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.tmax < self.tmin:
            raise ValueError("tmax must not be before tmin")
        return self


class RoiSettings(Settings):
    regions: dict[str, Region] = {}
    targets: OneOrMore[str] = []
    drop_where: str = ""

    def spans(self) -> dict[str, tuple[list[str], float, float]]:
        return {name: (r.channels, r.tmin, r.tmax) for name, r in self.regions.items()}


class OverlapSettings(Settings):
    targets: OneOrMore[str] = []
    envelope: bool = False
