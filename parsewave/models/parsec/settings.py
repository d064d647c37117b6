"""How PARSEC is trained. Apart from the trainer, so that configs load without torch."""

from pydantic import Field

from parsewave.settings import Settings


class ParsecSettings(Settings):
    shared_weights: bool = True
    head_copy: bool = True
    constructive: bool = True
    recombine: bool = True
    skip_disfluencies: bool = True
    spelling: bool = False
    width: int = Field(default=60, ge=4, le=1024)
    units: int = Field(default=48, ge=1, le=2048)
    units_per_trial: int = Field(default=8, ge=1)
    updates_per_trial: int = Field(default=10, ge=1)
    least_gain: float = Field(default=0.01, ge=0, lt=1)
    stop_error: float = Field(default=0.001, ge=0, le=1)
    final_updates: int = Field(default=400, ge=1)
    batch_items: int = Field(default=256, ge=1)
    learning_rate: float = Field(default=0.004, gt=0)
    weight_penalty: float = Field(default=0.0005, ge=0)
    smoothing: float = Field(default=0.008, ge=0, lt=1)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    rare_count: float = Field(default=0.3, ge=0)
    mood_dropout: float | None = Field(default=None, ge=0, lt=1)
    mood_rare_count: float | None = Field(default=None, ge=0)
    seed: int = Field(default=0, ge=0, lt=2**32)

    def for_mood(self) -> "ParsecSettings":
        """With one label a sentence, Mood learns a corpus by heart sooner than the others do."""
        own = {"dropout": self.mood_dropout, "rare_count": self.mood_rare_count}
        return self.model_copy(update={key: x for key, x in own.items() if x is not None})
