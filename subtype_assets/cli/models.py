"""The commands that lock a model and apply it."""

import sys
from pathlib import Path

import click

from subtype_assets.api import Lake
from subtype_assets.cli.common import (
    Commands,
    json_option,
    lake_option,
    print_frame,
    print_json,
    reason_option,
    spinner,
)
from subtype_assets.errors import InputError

app = Commands()

_ADVICE = {
    "no_calibration": "not measured like the model's data. Name their cohort with --like",
    "low_coverage": "too few of the classifier's features. For another platform, use --like",
    "unlike_discovery": "unlike anyone in discovery. For another platform, use --like",
    "outside_node": "called into another group of the study that this one lies within",
    "empty_signature": "the signature has no pairs",
    "unlike_centres": "unlike anyone in the cohort that the classifier was centred on",
    "low_score": "below the classifier's `min_score`",
    "not_significant": "no nearer to a template than chance allows",
    "unknown_case_mix": "the mix of subtypes on their platform is not known. Declare `case_mix`",
    "not_evaluable": "without the features that the model needs",
}


@app.command(epilog='Example: subtype release nsclc --reason "adds the 2027 delivery"')
@click.argument("study", help="A study that is up to date.")
@click.option("--plan", is_flag=True, help="Build and lock it without reading validation cohorts.")
@reason_option
@lake_option
@json_option
def release(study: str, plan: bool, reason: str | None, lake: Path | None, as_json: bool) -> None:
    """Lock a study's model and analysis plan as STUDY@1, STUDY@2, ..."""
    with spinner() as progress:
        locked = Lake(lake).release(study, reason, plan, progress)
    if as_json:
        print_json(locked)
        return
    said = "Released {}." if locked.is_new else "The model is unchanged since {}."
    print(f"{said.format(locked.name)}\nFile: {locked.file}\nSHA-256: {locked.checksum}")
    for deviation in locked.deviations:
        print(f"Deviation: {deviation}.")
    for cohort in locked.unblinded:
        print(f"Warning: the outcomes of {cohort} were loaded before this lock.", file=sys.stderr)


@app.command(epilog="Example: subtype classify nsclc@1 new_counts.tsv")
@click.argument("release", help="STUDY@N, or a release's file.")
@click.argument(
    "files",
    nargs=-1,
    required=True,
    metavar="FILE...",
    help="Like discovery's; or one for each sample; or VIEW=FILE for each view you have.",
)
@click.option("--like", metavar="COHORT", help="The cohort that FILE was measured like.")
@click.option("--published", metavar="NAME", help="Apply this frozen published classifier instead.")
@lake_option
@json_option
def classify(
    release: str,
    files: tuple[str, ...],
    like: str | None,
    published: str | None,
    lake: Path | None,
    as_json: bool,
) -> None:
    """Print each patient's subtype as CSV, or the reason why no call is made."""
    from subtype_assets.report.spreadsheets import as_text

    calls = Lake(lake).classify(release, _by_view(files), like, published)
    if as_json:
        print_frame(calls, as_json)
    else:
        as_text(calls).to_csv(sys.stdout, index=False, lineterminator="\n")
    for reason, count in calls["reason"].value_counts().items():
        print(f"No call for {count:,} of {len(calls):,}: {_ADVICE[reason]}.", file=sys.stderr)


def _by_view(files: tuple[str, ...]) -> str | list[str] | dict[str, str]:
    if all("=" not in file or Path(file).exists() for file in files):
        return files[0] if len(files) == 1 else list(files)
    if not all("=" in file for file in files):
        raise InputError("Give one FILE, or VIEW=FILE for each of the model's views.")
    return dict(file.split("=", 1) for file in files)
