"""Runs every benchmark, each in a process of its own. The longest needs 50 GB of disk.

python -m benchmarks
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

HELPERS = {"__init__", "__main__", "parsec_recognised", "parsec_tagger", "timing"}


def main():
    with TemporaryDirectory() as folder:
        # The last needs the study that the one before it leaves.
        with_arguments = {"study": [folder], "many_listeners": [folder, "10"]}
        names = {path.stem for path in Path(__file__).parent.glob("*.py")} - HELPERS
        failed = []
        for name in [*sorted(names - set(with_arguments)), *with_arguments]:
            print(f"\n## {name}", flush=True)
            run = [sys.executable, "-m", f"benchmarks.{name}", *with_arguments.get(name, [])]
            failed += [name] * bool(subprocess.run(run).returncode)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


main()
