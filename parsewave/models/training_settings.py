"""How a language model is trained. Apart from the trainer, so that configs load without torch."""

from typing import Literal

from pydantic import Field

from parsewave.settings import Settings


class TrainingSettings(Settings):
    width: int = Field(default=256, ge=4, le=2048)
    layers: int = Field(default=2, ge=1, le=8)
    vocabulary: Literal["open", "closed"] = "open"
    min_count: int = Field(default=3, ge=1)
    split_hyphens: bool = True
    dropout: float = Field(default=0.25, ge=0, lt=1)
    rare_count: float = Field(default=15, ge=0)
    learning_rate: float = Field(default=0.006, gt=0)
    weight_decay: float = Field(default=0.1, ge=0)
    batch_words: int = Field(default=2000, ge=1)
    epochs: int = Field(default=16, ge=1)
    patience: int = Field(default=5, ge=1)
    seed: int = Field(default=0, ge=0, lt=2**32)
    device: str = "cpu"
