"""The report's sections on how a live or replayed session went."""

import math

from parsewave.io.session import Course
from parsewave.report.style import MICROVOLTS, table_html

_LATENCIES = {
    "eeg_to_coefficients_ms": "From EEG to coefficients",
    "word_to_metrics_less_search_ms": "From a word to its metrics, less the search",
}
_MOST_LISTED = 50


def course_sections(course: Course) -> dict[str, str]:
    sections = {"Timing and checks": _timing(course)}
    return sections | ({"Monitor": _monitor(course)} if course.watched else {})


def _timing(course: Course) -> str:
    gaps = [f"{start:.2f}–{end:.2f} s" for start, end in course.gaps[:_MOST_LISTED]]
    rows = [
        ("Measured rate", f"{course.measured_sfreq:.3f} Hz; jitter {1000 * course.jitter:.1f} ms"),
        (f"Gaps ({len(course.gaps)})", ", ".join(gaps) or "none"),
        *((f"Check: {f.subject} ({f.level})", f.text) for f in course.findings),
        *(
            ("Notice" + f" at {time:.0f} s" * math.isfinite(time), text)
            for time, text in course.notices[:_MOST_LISTED]
        ),
        ("Restarts", ", ".join(f"{node} ({n})" for node, n in course.restarts.items()) or "none"),
        ("Messages refused", str(course.n_refused)),
    ]
    text = "median {median:.1f} ms, 99th percentile {p99:.1f} ms, over {words} words"
    rows += [
        (_LATENCIES[name], text.format(**ms))
        for name, ms in course.latencies_ms().items()
        if ms["words"]
    ]
    return table_html((), rows)


def _monitor(course: Course) -> str:
    rows = [
        (
            *(pair.target, pair.region, pair.n_words, f"{MICROVOLTS * pair.slope:.3g}"),
            *(f"{pair.e_value:.3g}", f"{pair.highest:.3g}", "effect" * pair.fired),
        )
        for pair in course.watched
    ]
    header = ("Target", "Region", "Words", "µV per unit", "E-value", "Highest", "")
    return (
        "<p>Evidence from this listener's content words that stays valid however often it was "
        f"looked at. An effect needs an e-value of {course.watched[0].threshold:g} at any time.</p>"
    ) + table_html(header, rows)
