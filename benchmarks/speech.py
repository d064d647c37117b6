"""Words from the real audio of Alice's segment 12, with its script and without."""

import time

import numpy as np
import soundfile
import soxr
from pocketsphinx import Decoder

from parsewave.io.word_table import read_script
from parsewave.resources import shipped
from parsewave.speech.onsets import WordTracker
from parsewave.speech.pronunciation import pronunciations
from tests.speech.reference import listen, onset_errors, onsets_of, spliced, word_error_rate
from tests.support import ALICE_AUDIO, ALICE_TEXT

SAMPLES, SFREQ = soundfile.read(ALICE_AUDIO, dtype="float32")
SCRIPT = read_script(ALICE_TEXT)


def share_of_real_time(work):
    started = time.process_time()
    work()
    return (time.process_time() - started) * SFREQ / len(SAMPLES)


def strict_alignment():
    """The baseline: pocketsphinx's own forced alignment, which cannot leave the script."""
    decoder = Decoder(lm=None, loglevel="FATAL", bestpath=False)
    for place, word in enumerate(SCRIPT):
        decoder.add_word(f"#{place}", pronunciations(word.text, decoder.lookup_word)[0], False)
    decoder.set_align_text(" ".join(f"#{place}" for place in range(len(SCRIPT))))
    pcm = (soxr.resample(SAMPLES, SFREQ, 16_000) * 32767).astype(np.int16).tobytes()
    decoder.start_utt()
    return share_of_real_time(lambda: decoder.process_raw(pcm))


def report(name, script, live, baseline):
    words, final_at = listen(script, SAMPLES, SFREQ, live=live)
    errors = np.abs(onset_errors([word.text for word in words], onsets_of(words)))
    waits = final_at - [word.offset for word in words]
    tracker = WordTracker(script, SFREQ, "en", live=live)
    cost = share_of_real_time(lambda: (tracker.step(SAMPLES), tracker.finish()))
    print(
        f"{name}: {word_error_rate(words, SCRIPT):.1%} word errors; {np.isnan(waits).sum()} words "
        f"with no onset; onset error median {1000 * np.nanmedian(errors):.1f} ms, "
        f"{np.mean(errors < 0.05):.0%} within 50 ms; final after its end: median "
        f"{np.nanmedian(waits):.2f} s, most {np.nanmax(waits):.2f} s, {np.mean(waits <= 1):.1%} "
        f"within 1 s; {cost:.3f} of real time, or {cost / baseline:.1f} times strict alignment"
    )
    return onsets_of(words)


def recovery(onsets):
    """Each disturbance at nine places, against the undisturbed onsets."""
    other, rate = soundfile.read(shipped("replay_data") / "story.ogg", dtype="float32")
    other = soxr.resample(other, rate, SFREQ)
    for name, n_skipped, seconds in [("skip 20", 20, 0), ("repeat 8", -8, 0), ("stray", 0, 10)]:
        right = spoken = wrong = 0
        for at in range(15, 105, 10):
            start, end = onsets[at], onsets[at + n_skipped]
            audio = spliced(SAMPLES, SFREQ, start, end, other[at * SFREQ :][: seconds * SFREQ])
            expected = onsets + (np.arange(len(onsets)) >= at) * (seconds + start - end)
            expected[at : at + max(n_skipped, 0)] = np.nan
            found = onsets_of(listen(SCRIPT, audio, SFREQ)[0])
            is_right = np.abs(found - expected) < 0.1
            right, spoken = right + is_right.sum(), spoken + np.isfinite(expected).sum()
            wrong += np.sum(np.isfinite(found) & ~is_right)
        print(f"{name}: {right} of {spoken} spoken words within 0.1 s; {wrong} wrong onsets")


if __name__ == "__main__":
    strict = strict_alignment()
    print(f"Strict alignment: {strict:.3f} of real time")
    recovery(report("With the script", SCRIPT, True, strict))
    report("Recognised live", None, True, strict)
    report("Recognised from the file", None, False, strict)
