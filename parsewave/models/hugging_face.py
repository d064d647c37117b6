"""Surprisal from a Hugging Face causal language model, a word at a time."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch

from parsewave.errors import InputError
from parsewave.speech.tokens import ENGLISH_CLITICS, normalise, strip_punctuation

_MAX_CONTEXT_TOKENS = 1024


@lru_cache(maxsize=2)
def load_causal_model(name: str) -> "CausalModel":
    try:
        import transformers
    except ImportError:
        raise InputError(
            f"hf:{name} needs the transformers package. Install parsewave with its 'hf' extra."
        ) from None
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        network = transformers.AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load hf:{name}: {str(error).splitlines()[0]}") from None
    return CausalModel(Path(name).name, tokenizer, network.eval())


class CausalModel:
    language: str | None = None

    def __init__(self, name: str, tokenizer: Any, network: Any) -> None:
        self.name, self.tokenizer, self.network = name, tokenizer, network
        starts = [tokenizer.bos_token_id, tokenizer.eos_token_id]
        if starts == [None, None]:
            raise InputError(f"hf:{name} has no token for the start of a text.")
        self.start_token = next(token for token in starts if token is not None)
        window = getattr(network.config, "max_position_embeddings", _MAX_CONTEXT_TOKENS)
        self.window = min(window, _MAX_CONTEXT_TOKENS)
        # A causal model's output is unchanged by what follows; a masked one, such as BERT, is not.
        with torch.inference_mode():
            first, second = network(
                torch.tensor([[self.start_token, 5], [self.start_token, 6]])
            ).logits
        if not torch.allclose(first[0], second[0], atol=1e-2):
            raise InputError(f"hf:{name} looks ahead, so it gives no surprisal.")

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for weight in self.network.parameters():
            digest.update(weight.detach().contiguous().numpy())
        return digest.hexdigest()

    def columns(self, k: int | Sequence[int] = 200) -> list[str]:
        return [f"{self.name}_surprisal"]

    def parser(self, k: int | Sequence[int] = 200, fast_track: bool = True) -> "CausalParser":
        return CausalParser(self)


class CausalParser:
    """Reads words in their own case, with a full stop after each sentence and no other marks.

    Context runs across sentences. When the window is full, its older half is dropped.
    """

    def __init__(self, model: CausalModel) -> None:
        self._model = model
        self._context: list[int] = []
        self._unread = [model.start_token]  # context that is not yet in the cache
        self._cache: Any = None
        self._in_sentence = False

    @torch.inference_mode()
    def step(self, word: str) -> dict[str, float]:
        model = self._model
        tokens = self._encode(self._written(word))
        if not 0 < len(tokens) < model.window // 2:
            raise InputError(f"'{word[:40]}' is empty or too long for hf:{model.name}.")
        if len(self._context) + len(tokens) >= model.window:
            self._context = self._context[-(model.window // 2) :]
            self._unread, self._cache = [model.start_token, *self._context], None
        inputs = torch.tensor([self._unread + tokens[:-1]])
        output = model.network(inputs, cache=self._cache, use_cache=True)
        log_probabilities = output.logits[0, -len(tokens) :].log_softmax(-1)
        self._context += tokens
        self._unread, self._cache, self._in_sentence = tokens[-1:], output.cache, True
        return {model.columns()[0]: -float(log_probabilities[range(len(tokens)), tokens].sum())}

    def describe(self) -> str:
        return ""

    def end_sentence(self) -> None:
        if self._in_sentence:
            stop = self._encode(".")
            self._context += stop
            self._unread += stop
        self._in_sentence = False

    def _written(self, word: str) -> str:
        text = ""
        for piece in word.split():
            if normalise(piece) in ENGLISH_CLITICS:
                text += normalise(piece)
            elif bare := strip_punctuation(piece):
                text += " " * bool(text or self._context) + bare.replace("’", "'")
        return text

    def _encode(self, text: str) -> list[int]:
        return list(self._model.tokenizer(text, add_special_tokens=False)["input_ids"])
