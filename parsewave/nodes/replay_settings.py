"""How a recording is streamed. Neither setting changes a result."""

from typing import Literal

from pydantic import Field, PositiveFloat

from parsewave.settings import Settings


class ReplaySettings(Settings):
    speed: Literal["max"] | PositiveFloat = 1.0
    chunk_seconds: float = Field(default=0.0, ge=0, le=10)

    @property
    def seconds_per_chunk(self) -> float:
        """By default, as much as plays in 20 ms."""
        return self.chunk_seconds or (1.0 if self.speed == "max" else min(0.02 * self.speed, 1.0))
