"""What a simulated study holds."""

from typing import Literal

from pydantic import Field

from parsewave.settings import Settings


class PlantedEffect(Settings):
    target: str
    response: Literal["early_frontal", "late_posterior"]
    volts_per_sd: float = Field(default=0.7e-6, ge=-1e-3, le=1e-3)


class SimulationSettings(Settings):
    participants: int = Field(default=12, ge=1, le=1000)
    sfreq: float = Field(default=500.0, ge=100, le=5000)
    seed: int = Field(default=0, ge=0)
    effects: list[PlantedEffect] = [
        PlantedEffect(target="rnng_k200_surprisal", response="early_frontal"),
        PlantedEffect(target="rnng_k200_distance", response="late_posterior"),
    ]
    between_participants: float = Field(default=0.3, ge=0)
    story_locked: float = Field(default=0.0, ge=0, le=1)
    blinks: bool = True
