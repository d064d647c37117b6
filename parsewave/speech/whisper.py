"""The text of a stretch of English speech, from Whisper."""

import numpy as np
import torch

from parsewave.errors import InputError
from parsewave.speech.blocks import RATE

_TOKENS_PER_SECOND = 8  # more than anyone says: past it, the model is repeating itself
_NO_SPEECH = 0.6  # as in Whisper's own decoder


class Whisper:
    def __init__(self, name: str) -> None:
        try:
            import transformers
        except ImportError:
            raise InputError(
                "Give the transcript with --text FILE, or install the recogniser: "
                "pip install 'parsewave[hf]'"
            ) from None
        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()
        try:
            self._processor = transformers.WhisperProcessor.from_pretrained(name)
            self._network = transformers.WhisperForConditionalGeneration.from_pretrained(
                name, dtype=torch.float32, use_safetensors=True
            ).eval()
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot load the recogniser {name}, which is downloaded on first use: "
                f"{str(error).splitlines()[0]}"
            ) from None

    @torch.inference_mode()
    def transcribe(self, samples: np.ndarray) -> str:
        """At most 30 s at `RATE`. Empty if they hold no speech."""
        network, tokens = self._network, self._network.generation_config
        features = self._processor(samples, sampling_rate=RATE, return_tensors="pt").input_features
        encoded = network.get_encoder()(features)
        start = torch.tensor([[tokens.decoder_start_token_id]])
        first = network(encoder_outputs=encoded, decoder_input_ids=start).logits[0, 0].softmax(-1)
        # Left to write about silence, it makes words up.
        if first[tokens.no_timestamps_token_id - 1] > _NO_SPEECH:
            return ""
        longest = round(_TOKENS_PER_SECOND * (1 + len(samples) / RATE))
        written = network.generate(encoder_outputs=encoded, language="en", max_new_tokens=longest)
        return str(self._processor.decode(written[0], skip_special_tokens=True))
