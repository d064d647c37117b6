"""The search's speed on one thread, and its share of the machine's matrix rate.

python -m benchmarks.search [--every N] [--oracle WORDS] [--memory WORDS]
"""

import argparse

import numpy as np
import psutil
import torch
from threadpoolctl import threadpool_limits

from benchmarks.timing import seconds
from parsewave import load_model
from parsewave.models import stacks
from parsewave.models.derivation import tokens_of
from parsewave.models.matmul import affine, aligned_zeros, pack
from parsewave.models.store import read_model
from parsewave.models.treebank import read_treebank
from tests.models import oracle
from tests.support import DATA

PAPER_BEAMS = [100, 200, 400, 600, 800, 1000]


def parse(parser, sentences):
    rows = []
    for tokens in sentences:
        rows += [list(parser.step_tokens([token]).values()) for token in tokens]
        parser.end_sentence()
    return np.array(rows)


def matrix_rates():
    """GFLOP/s of a 192 x 256 x 1024 float32 product, by library."""
    left, right = np.ones((192, 256), np.float32), np.ones((1024, 256), np.float32)
    packed, out, rows = pack(right), aligned_zeros(192, 1024), np.arange(192)
    a, b = torch.from_numpy(left), torch.from_numpy(right)
    prepacked = torch.ops.mkldnn._reorder_linear_weight(b, 192)
    products = {
        "parsewave": lambda: affine(left, rows, packed, out),
        "oneDNN, prepacked": lambda: torch.ops.mkldnn._linear_pointwise(
            a, prepacked, None, "none", [], ""
        ),
        "torch": lambda: a @ b.T,
        "numpy": lambda: left @ right.T,
    }
    return {
        name: 2 * 192 * 256 * 1024 / seconds(work, 300) / 1e9 for name, work in products.items()
    }


def operations(parser, sentences):
    """Floating-point operations in the stack's and the softmaxes' products."""
    total = 0

    def counting(source, rows, packed, out):
        nonlocal total
        total += 2 * len(rows) * packed.weights.size
        affine(source, rows, packed, out)

    stacks.affine = counting
    parse(parser, sentences)
    stacks.affine = affine
    return total


def speed(model, sentences):
    rates, n_words = matrix_rates(), sum(map(len, sentences))
    print("GFLOP/s:", ", ".join(f"{name} {rate:.0f}" for name, rate in rates.items()))
    times = {}
    for ks in ([200], [1000], PAPER_BEAMS):
        parser = model.parser(ks)
        flops = operations(parser, sentences)
        times[len(ks), ks[-1]] = took = seconds(lambda parser=parser: parse(parser, sentences))
        share = flops / took / 1e9 / max(rates.values())
        print(f"k = {ks}: {1000 * took / n_words:.1f} ms per word, {share:.0%} of the best rate")
    print(
        f"Six beams cost {times[6, 1000] / times[1, 1000]:.2f} times k = 1000, on {n_words} words"
    )


def against_oracle(model, sentences):
    stored = read_model("rnng")
    for k in (100, 200):
        ours = parse(model.parser(k), sentences)[:, :3]
        errors = np.abs(
            ours - np.vstack([oracle.search(stored, tokens, k) for tokens in sentences])
        )
        print(
            f"k = {k}: {(errors > 1e-3).any(axis=1).sum()} of {len(ours)} words differ; at most "
            f"{errors.max():.1e}"
        )


def memory(model, sentences, n_words):
    parser, done = model.parser(10), 0
    while done < n_words:
        done += len(parse(parser, sentences))
        print(f"{done} words: {psutil.Process().memory_info().rss / 1e6:.0f} MB")


def main():
    options = argparse.ArgumentParser()
    options.add_argument("--every", type=int, default=90, help="time every Nth of GUM's test trees")
    options.add_argument("--oracle", type=int, default=0, help="compare about this many words")
    options.add_argument("--memory", type=int, default=0, help="parse this many words at k = 10")
    chosen = options.parse_args()
    sentences = [tokens_of(tree) for tree in read_treebank([DATA / "treebanks/gum/test.ptb"])]
    model = load_model("rnng")
    torch.set_num_threads(1)
    with threadpool_limits(1):
        if chosen.oracle:
            against_oracle(model, sentences[:: sum(map(len, sentences)) // chosen.oracle])
        elif chosen.memory:
            memory(model, sentences, chosen.memory)
        else:
            speed(model, [tokens for tokens in sentences[:: chosen.every] if len(tokens) <= 40])


if __name__ == "__main__":
    main()
