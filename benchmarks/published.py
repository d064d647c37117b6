"""The Alice models against the authors' published metrics, and garden paths.

python -m benchmarks.published
"""

import parsewave
from benchmarks.search import PAPER_BEAMS
from parsewave.models.language_model import METRICS
from tests.models.published import TOKENS, agreement, garden_path_costs


def main():
    ours = parsewave.metrics(TOKENS, ["alice_rnng", "alice_rnng_nocomp", "alice_lstm"], PAPER_BEAMS)
    for model in ("alice_rnng", "alice_rnng_nocomp"):
        for k in PAPER_BEAMS:
            cells = (
                "{:.2f} ({:.1f} / {:.1f})".format(*agreement(ours, model, k, m)) for m in METRICS
            )
            print(f"| `{model}` | {k} | {' | '.join(cells)} |")
    print("alice_lstm: {:.3f} ({:.2f} / {:.2f})".format(*agreement(ours, "alice_lstm")))
    costs = garden_path_costs(parsewave.load_model("rnng"))
    print(
        "Garden paths less their twins:",
        costs.mean(),
        "Pairs above zero:",
        (costs > 0).sum(),
        sep="\n",
    )


if __name__ == "__main__":
    main()
