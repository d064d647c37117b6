"""CPU time and peak memory of reading, `metrics` and `align`, at a usual size and ten times it."""

import os
import subprocess
import time
import timeit
import tracemalloc
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import soundfile

from benchmarks.timing import timed
from parsewave.io.word_files import write_textgrid
from parsewave.io.word_table import read_script, read_words
from parsewave.resources import shipped
from parsewave.speech.words import Word
from tests.support import ALICE_TABLE, DATA, command, read_csv

STORY = shipped("replay_data")


def write_inputs(folder, times):
    """Alice's first chapter and the demo's audio, each so many times over."""
    table = pd.concat([read_csv(ALICE_TABLE).drop(columns=["Segment", "offset"])] * times)
    table["Word"] = table.Word.str.replace("\x1a", "'")  # which Excel cannot hold
    table["onset"] = 0.3 * np.arange(len(table))
    table.to_csv(folder / "a.csv", index=False)
    table.to_excel(folder / "a.xlsx", index=False)
    words = [Word(w, w, "", at, at + 0.25) for w, at in zip(table.Word, table.onset, strict=True)]
    write_textgrid(folder / "a.TextGrid", words, words[-1].offset)
    for name, text in [("a.txt", DATA / "alice/chapter1.txt"), ("story.txt", STORY / "story.txt")]:
        (folder / name).write_text((text.read_text("utf-8") + "\n\n") * times, "utf-8")
    samples, rate = soundfile.read(STORY / "story.ogg")
    soundfile.write(folder / "story.flac", np.tile(samples, times), rate)


def cost_of_call(work):
    seconds = min(timeit.repeat(work, timer=time.process_time, repeat=3, number=1))
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def cost_of_command(folder, arguments):
    before = sum(os.times()[2:4])
    _, gigabytes = timed(command(*arguments.split()), cwd=folder, stderr=subprocess.DEVNULL)
    return sum(os.times()[2:4]) - before, 1000 * gigabytes


def costs(times):
    with TemporaryDirectory() as name:
        write_inputs(folder := Path(name), times)
        calls = {
            n: partial(read_words, folder / n, "en") for n in ("a.csv", "a.xlsx", "a.TextGrid")
        }
        calls["a.txt"] = partial(read_script, folder / "a.txt")
        calls["a.csv with a.txt"] = partial(read_words, folder / "a.csv", "en", folder / "a.txt")
        commands = "metrics a.txt --k 10 --jobs 1", "align story.flac --text story.txt"
        return {f"read {name}": cost_of_call(work) for name, work in calls.items()} | {
            line: cost_of_command(folder, f"{line} --out {number}.csv")
            for number, line in enumerate(commands)
        }


if __name__ == "__main__":
    usual, large = costs(1), costs(10)
    for name, (seconds, megabytes) in usual.items():
        print(
            f"{name}: {seconds:.2f} s, {megabytes:.0f} MB; at ten times the size, "
            f"{large[name][0] / seconds:.1f} and {large[name][1] / megabytes:.1f} times those"
        )
