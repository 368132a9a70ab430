"""The text of a new cohort or study file."""

import textwrap
from collections.abc import Sequence
from typing import Any

import yaml

from subtype_assets.specs.study import StudySpec

_SUGGESTED = {
    "validation": ["trial_*"],
    "where": "stage <> 'IV' and not mutated('EGFR', 'KRAS')",
    "reference": "sample_type = 'normal'",
    "views": ["mrna"],
    "features": {"most_variable": 5000},
    "preset": "consensus",
    "k": [2, 3, 4, 5, 6],
    "seed": 1,
    "guide": "histology",
    "compare_with": ["pam50"],
    "batch_factors": ["plate"],
    "endpoints": ["pfi", "os"],
    "covariates": ["age", "sex", "stage"],
    "gene_sets": ["hallmark", "reactome"],
}


def cohort_text(settings: dict[str, Any], inferred: Sequence[str]) -> str:
    comments = [
        line
        for sentence in inferred
        for line in textwrap.wrap(
            sentence, 98, initial_indent="# ", subsequent_indent="#   ", break_long_words=False
        )
    ]
    return "\n".join([_editor_line("cohort"), *comments, _dump(settings, flow=False)]) + "\n"


def study_text(settings: dict[str, Any]) -> str:
    """The given keys, and then the other usual ones as comments, each with what it means."""
    lines = [_editor_line("study")]
    for key, value in (
        settings | {k: v for k, v in _SUGGESTED.items() if k not in settings}
    ).items():
        mark = "" if key in settings else "# "
        lines += ["", f"# {StudySpec.model_fields[key].description or 'Which features are used.'}"]
        lines += [mark + line for line in _dump({key: value}, flow=None).splitlines()]
    return "\n".join(lines) + "\n"


def _editor_line(kind: str) -> str:
    return f"# yaml-language-server: $schema=../schemas/{kind}.json"


def _dump(settings: dict[str, Any], flow: bool | None) -> str:
    is_flat = not any(isinstance(value, list | dict) for value in settings.values())
    style = False if is_flat else flow
    text = yaml.safe_dump(
        settings, sort_keys=False, default_flow_style=style, allow_unicode=True, width=1000
    )
    return text.rstrip("\n")
