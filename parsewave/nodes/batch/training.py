"""The batch node that trains a language model from treebank files into a folder."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import safetensors.torch

from parsewave.errors import InputError
from parsewave.models.architecture import Kind
from parsewave.models.store import StoredModel, is_model, save_model
from parsewave.models.training import Epoch, Trainer
from parsewave.models.training_settings import TrainingSettings
from parsewave.models.treebank import read_treebank

_HELD_OUT_EVERY = 10


def train_model(
    kind: Kind,
    settings: TrainingSettings,
    train_paths: list[Path],
    dev_paths: list[Path],
    out: Path,
    *,
    language: str = "en",
    resume: bool = False,
    on_progress: Callable[[float], None] = lambda epochs: None,
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> Epoch:
    """Train, with a checkpoint after every epoch, and return the epoch that was kept."""
    checkpoint = out / "checkpoint.safetensors"
    if is_model(out):
        raise InputError(f"{out} already holds a finished model. Choose another --out.")
    if resume and not checkpoint.is_file():
        raise InputError(f"{out} holds no checkpoint to resume from.")
    if not resume and out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty. Choose another --out, or add --resume.")

    train, dev = (
        read_treebank(paths, language, split_hyphens=settings.split_hyphens)
        for paths in (train_paths, dev_paths)
    )
    if not dev:
        if len(train) < 2:
            raise InputError("Training needs at least two trees: one is held out.")
        dev = train[::_HELD_OUT_EVERY]
        del train[::_HELD_OUT_EVERY]
    job = repr((kind, language, settings.model_dump(exclude={"device"}), train, dev))
    fingerprint = {"job": hashlib.sha256(job.encode()).hexdigest()}

    trainer = Trainer(kind, settings, language, train, dev)
    if resume:
        with safetensors.safe_open(checkpoint, "pt") as saved:
            if saved.metadata() != fingerprint:
                raise InputError(f"{checkpoint} was made with other trees or settings.")
        trainer.restore(safetensors.torch.load(checkpoint.read_bytes()))
    out.mkdir(parents=True, exist_ok=True)
    while not trainer.finished:
        epoch = trainer.step(lambda share: on_progress(len(trainer.history) + share))
        partial = checkpoint.with_suffix(".partial")
        safetensors.torch.save_file(trainer.state(), partial, fingerprint)
        partial.replace(checkpoint)
        on_epoch(epoch)

    weights = {name: weight.numpy() for name, weight in trainer.best.items()}
    record = {
        "settings": settings.model_dump(),
        "trees": len(train),
        "kept_epoch": trainer.best_epoch.number,
        "dev_perplexity": [round(epoch.dev_perplexity, 2) for epoch in trainer.history],
    }
    save_model(out, StoredModel(trainer.shape, trainer.vocabulary, weights), record)
    checkpoint.unlink()
    return trainer.best_epoch
