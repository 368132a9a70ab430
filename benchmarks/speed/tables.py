"""The results as Markdown, and each target as met or missed."""

import math

from benchmarks.speed.verbs import BUILDS, INTERFACES, PRESETS, SIZES, VERBS
from benchmarks.validity.suite import markdown

START, END = "<!-- python -m benchmarks writes from here -->", "<!-- to here -->"

_LUNG = (
    "k {k}; ARI {ari:.2f}; purity {purity:.2f}; p {logrank_p:.2g}; {markers:,} markers; {sets} sets"
)
_KNOWN = "ARI {ari:.3f}; {ari_set_aside:.3f} in those set aside"
_PLANTED = "k {k}; ARI {ari:.2f}"
_RARE = _PLANTED + "; recall {recall:.2f}; precision {precision:.2f}"
_SIDES = {
    "lung/ours": ("Lung: study", _LUNG),
    "lung/r": ("Lung: R", _LUNG),
    "lung/python": ("Lung: Python", _LUNG),
    "known/ours": ("37 cohorts: estimator", _KNOWN),
    "known/r": ("37 cohorts: R", _KNOWN),
    "known/r_50": ("37 cohorts: R, 50 draws", _KNOWN),
    "rare/ours": ("50,000 by 2,000: study", _RARE),
    "rare/estimator": ("The same: estimator", _RARE),
    "rare/scanpy": ("The same: scanpy", _RARE),
    "rare/floor": ("The same: floor", ""),
    "tall/whole": ("500,000 by 300", _RARE),
    "tall/tenth": ("50,000 by 300", _RARE),
    "wide/whole": ("1,000 by 850,000", _PLANTED),
    "wide/tenth": ("1,000 by 85,000", _PLANTED),
}


class _Record(dict):
    """A figure that is missing is NaN, which meets no target."""

    def __missing__(self, key):
        return math.nan


def write(results, page):
    above, rest = page.read_text().split(START)
    page.write_text(f"{above}{START}\n\n{render(results)}\n\n{END}{rest.split(END)[1]}")


def render(results):
    def get(case, step="job"):
        steps = results.get(case, {})
        return _Record(steps.get(step, steps.get("failure", {})))

    verdicts = [
        [job, target, measured.replace("nan", "?"), "met" if is_met else "**missed**"]
        for job, target, measured, is_met in _targets(get)
    ]
    sides = [_side(title, get(case), answer) for case, (title, answer) in _SIDES.items()]
    sides.append(_side("10,000 patients: study", get("export", "cold"), "ARI {ari:.2f}"))
    sides.append(_side("The same: `export`", get("export", "export"), "{files} files"))
    sizes = [f"{size:,}" for size in SIZES]
    parts = [
        f"{results.get('machine', '')} {get('lung/r').get('versions', '')}".strip(),
        markdown(["Job", "Target", "Measured", "Result"], verdicts),
        markdown(["Side", "Seconds", "CPU seconds", "Peak GB", "Answer"], sides),
        markdown(["Seconds by Python / command / Dagster", *sizes, "Peak GB"], _verbs(get)),
    ]
    return "\n\n".join(parts)


def _targets(get):
    """Each job, its target, what was measured, and whether that meets all of the target."""

    def ratio(first, second):
        """Times are compared only if both answers were scored."""
        is_scored = all(get(case)["ari"] >= -1 for case in (first, second) if _SIDES[case][1])
        return get(first)["seconds"] / get(second)["seconds"] if is_scored else math.nan

    for peer, name, least in (("lung/r", "R", 10), ("lung/python", "Python", 2)):
        times = ratio(peer, "lung/ours")
        yield f"Lung, against {name}", f"{least}× as fast", f"{times:.2f}×", times >= least

    times, ours, theirs = ratio("known/r", "known/ours"), get("known/ours"), get("known/r")
    measured = f"{times:.2f}×, {ours['ari']:.3f} to {theirs['ari']:.3f}"
    is_met = times >= 10 and ours["ari"] > theirs["ari"]
    yield "37 cohorts, against R", "10× as fast, higher ARI", measured, is_met

    times, ours = ratio("rare/scanpy", "rare/ours"), get("rare/ours")
    is_found = ours["recall"] >= 0.8 and ours["precision"] >= 0.8
    measured = f"{times:.2f}×, {ours['ari']:.3f}, {'found' if is_found else 'not found'}"
    is_met = times >= 2 and ours["ari"] >= 0.95 and is_found
    yield (
        "50,000 by 2,000, against scanpy",
        "2× as fast, ARI 0.95, rare one found",
        measured,
        is_met,
    )

    for job, case, other, most, most_gb in (
        ("The same, against the floor", "rare/ours", "rare/floor", 8, 2),
        ("500,000 by 300, against a tenth", "tall/whole", "tall/tenth", 12, 4),
        ("1,000 by 850,000, against a tenth", "wide/whole", "wide/tenth", 12, 4),
    ):
        times, peak = ratio(case, other), get(case)["peak_gb"]
        is_met = times <= most and peak <= most_gb
        yield job, f"{most}× the time, {most_gb} GB", f"{times:.2f}×, {peak:.2f} GB", is_met

    share = get("export", "export")["seconds"] / get("export", "cold")["seconds"]
    is_met = share <= 1 / 3 and get("export", "export")["files"] > 0
    yield "`export`, against its study", "A third of the time", f"{share:.2f}×", is_met


def _side(title, record, answer):
    costs = [_seconds(record), _figure(record["cpu_seconds"]), _figure(record["peak_gb"])]
    return [title, *costs, answer.format_map(record) if {"ari", "files"} & set(record) else ""]


def _verbs(get):
    for step in (*BUILDS, *VERBS):
        ways = INTERFACES if step in BUILDS else INTERFACES[:2]
        cells = [[get(f"verbs/{size}/{way}", step) for way in ways] for size in SIZES]
        yield _row(f"`run`, {step}" if step in BUILDS else f"`{step}`", cells, step == "cold")
    for name in PRESETS:
        cells = [[get(f"presets/{size}/{name}", "cold")] for size in SIZES[:2]]
        *row, peak = _row(f"Preset `{name}`", cells, True)
        yield [*row, "", peak]


def _row(title, cells, shows_ari):
    texts = []
    for records in cells:
        text = " / ".join(map(_seconds, records))
        if len({record["labels"] for record in records if "labels" in record}) > 1:
            text += ", **labels differ**"
        elif shows_ari and "ari" in records[0]:
            text += f" ({records[0]['ari']:.2f})"
        texts.append(text)
    peaks = [record["peak_gb"] for records in cells for record in records if "peak_gb" in record]
    return [title, *texts, _figure(max(peaks, default=math.nan))]


def _seconds(record):
    if "error" in record:
        return "**failed**"
    return _figure(record["seconds"]) + " with compiling" * ("compiled" in record)


def _figure(value):
    if math.isnan(value):
        return "?"
    return f"{value:,.0f}" if value >= 10 else f"{value:.{1 if value >= 1 else 2}f}"
