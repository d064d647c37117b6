"""Where in a whole script a reader is, from a few seconds of audio."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pocketsphinx import Decoder
from pocketsphinx.lm import ArpaBoLM

from parsewave.speech.decoder import add_word, number_of
from parsewave.speech.tokens import normalise

_KEY_WORDS = 4


class Locator:
    """Recognises with a language model of the script alone. So it hears the script even in other
    speech, and what it finds is only a guess, to be checked."""

    def __init__(self, script: Sequence[str], say: Callable[[str], list[str]]) -> None:
        numbers: dict[str, int] = {}
        self._script = [numbers.setdefault(normalise(word), len(numbers)) for word in script]
        self._places: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for place in range(len(script) - _KEY_WORDS + 1):
            self._places[tuple(self._script[place : place + _KEY_WORDS])].append(place)
        self._sphinx = Decoder(
            lm=None, dict=None, loglevel="FATAL", fwdflat=False, bestpath=False, maxhmmpf=3000
        )
        for word, number in numbers.items():
            add_word(self._sphinx, f"w{number}", say(word))
        names = [f"w{number}" for number in self._script]
        # Its reader takes quadratic time in a line's length.
        lines = (" ".join(names[first : first + 50]) for first in range(0, len(names), 50))
        model = ArpaBoLM(text="\n".join(lines), add_start=True)
        model.compute()
        with TemporaryDirectory() as folder:
            model.write_file(path := str(Path(folder) / "script.arpa"))
            self._sphinx.add_lm_file("script", path)
        self._sphinx.activate_search("script")

    def locate(self, pcm: bytearray, expected: int) -> tuple[int | None, str]:
        """The place at which the audio seems to end, and the mean cepstrum of its voice.

        Of places that fit equally well, it is the next from `expected`.
        """
        self._sphinx.start_utt()
        self._sphinx.process_raw(bytes(pcm), full_utt=True)
        self._sphinx.end_utt()
        heard = [number_of(part.word) for part in self._sphinx.seg() or () if part.word[0] == "w"]
        votes: dict[int, int] = defaultdict(int)
        for first in range(len(heard)):
            for place in self._places.get(tuple(heard[first : first + _KEY_WORDS]), ()):
                votes[place + len(heard) - first] += 1
        length = len(self._script)
        ends = [end for end, count in votes.items() if count > 1]
        best = min(ends, key=lambda end: (-votes[end], (end - expected) % length), default=None)
        return best, self._sphinx.get_cmn()

    def occurs_once(self, first: int, n_words: int) -> bool:
        """Whether these places, four or more, hold words that the script has nowhere else."""
        words = self._script[first : first + n_words]
        others = self._places.get(tuple(words[:_KEY_WORDS]), ())
        return sum(self._script[place : place + len(words)] == words for place in others) == 1
