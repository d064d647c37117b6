"""What tests and benchmarks share."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("PARSEWAVE_DATA", ROOT.parent / "shared" / "data"))
ALICE_TABLE = DATA / "alice/deepblue/AliceChapterOne-EEG.csv"
ALICE_AUDIO = DATA / "alice/deepblue/audio/DownTheRabbitHoleFinal_SoundFile12.wav"
ALICE_TEXT = DATA / "alice/segment12.txt"


def missing(reason):
    """In CI nothing may be missing."""
    pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


def require_program(name):
    search = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    return shutil.which(name, path=search) or missing(f"{name} is not installed.")


def command(*arguments):
    return [sys.executable, str(ROOT / "launch.py"), *map(str, arguments)]


def sets(*settings):
    return [part for setting in settings for part in ("--set", setting)]


def parsewave(*arguments, status=0, **options):
    """Run the command line as a user would. It must never show a traceback."""
    done = subprocess.run(command(*arguments), capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def read_csv(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.02)
    return result
