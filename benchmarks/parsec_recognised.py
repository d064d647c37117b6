"""PARSEC on a recogniser's output: sentences spoken by Piper, and heard by pocketsphinx."""

import json
import subprocess
from itertools import islice

import numpy as np
import soundfile
import soxr
from pocketsphinx import Decoder

from parsewave.models.parsec.parses import QUESTION, lexical_form


def written(parse):
    text = " ".join(parse.words).replace(" n't", "n't").replace(" '", "'")
    return text + ("?" if parse.mood == QUESTION else ".")


def hypotheses(parses, folder, piper, voice):
    """Each sentence's ten best. They are kept in the folder, since Piper's speech varies."""
    kept = folder / "hypotheses.json"
    if not kept.is_file():
        folder.mkdir(parents=True, exist_ok=True)
        text = "\n".join(map(written, parses))
        subprocess.run([piper, "-m", voice, "-d", folder], input=text, text=True, check=True)
        decoder, lists = Decoder(loglevel="FATAL"), []
        for path in sorted(folder.glob("*.wav")):
            samples, sfreq = soundfile.read(path)
            samples = np.pad(soxr.resample(samples, sfreq, 16000), 3200)
            dither = np.random.default_rng(0).uniform(-2, 2, len(samples))
            decoder.start_utt()
            decoder.process_raw((samples * 30000 + dither).astype("<i2").tobytes(), full_utt=True)
            decoder.end_utt()
            heard = [decoder.hyp(), *islice(decoder.nbest(), 200)]
            lists.append(list(dict.fromkeys(h.hypstr for h in heard if h and h.hypstr))[:10])
        kept.write_text(json.dumps(lists))
    return json.loads(kept.read_text())


def gist(parse):
    """All labels, and each block's head. A misheard determiner does not change it."""
    blocks = [(block.clause, block.role, lexical_form(block.words[-1])) for block in parse.blocks]
    return parse.mood, parse.relations, blocks


def recognised_scores(model, parses, lists):
    def said(words):
        return list(map(lexical_form, words))

    rows = {"single": [], "ranked": [], "best of ten": []}
    for gold, heard in zip(parses, lists, strict=True):
        for name, choices in (
            ("single", [model.parse(heard[0])]),
            ("ranked", [model.choose(heard)[1]]),
            ("best of ten", list(map(model.parse, heard))),
        ):
            words = any(said(parse.words) == said(gold.words) for parse in choices)
            rows[name].append((words, any(gist(parse) == gist(gold) for parse in choices)))
    return {
        name: dict(
            zip(("words", "gist"), (100 * np.mean(row, axis=0)).round(1).tolist(), strict=True)
        )
        for name, row in rows.items()
    }
