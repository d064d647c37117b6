"""Peak memory of the group stage, the only one that grows, with each listener counted many times.

python -m benchmarks.many_listeners FOLDER TIMES     # after benchmarks.study
"""

import resource
import sys
from dataclasses import replace
from pathlib import Path

from parsewave.pipelines import analyze


def main():
    folder, times, gather = Path(sys.argv[1]), int(sys.argv[2]), analyze.gather

    def gather_many(*arguments):
        group, *rest = gather(*arguments)
        return replace(group, members=group.members * times), *rest

    analyze.gather, analyze.findings_of = gather_many, lambda *_: []
    analyze.analyze(folder / "study", folder / "all", "alice", n_jobs=1)
    print(
        f"{33 * times} listeners: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"
    )


if __name__ == "__main__":
    main()
