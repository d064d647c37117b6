"""Past a limit comes a refusal, in little time and memory."""

import pytest

from tests.support import parsewave

resource = pytest.importorskip("resource")

WORDS = "the cat saw " * 30_000


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30, 2 * 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (WORDS, "metrics in.txt --k 5000 --out a.csv", "over 1000 tokens"),
        ("A cat.", "metrics in.txt --k 1000000000 --out a.csv", "from 1 to 5000"),
        ("(S " * 10**6, "evaluate in.txt", "over 200 deep"),
        (f"(S {WORDS})", "evaluate in.txt --k 5000", "over 1000 tokens"),
    ],
    ids=["sentence", "beam", "tree depth", "tree length"],
)
def test_limits(tmp_path, content, arguments, message):
    (tmp_path / "in.txt").write_text(content)
    refused = parsewave(*arguments.split(), status=1, cwd=tmp_path, preexec_fn=capped)
    assert message in refused.stderr
