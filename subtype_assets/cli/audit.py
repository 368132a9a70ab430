"""Commands for auditors, and for removing a patient."""

import sys
from collections import Counter
from pathlib import Path

import click

from subtype_assets.api import Lake
from subtype_assets.cli.audit_text import print_erasure, print_explanation, print_repair
from subtype_assets.cli.common import (
    PATH,
    Commands,
    fail_if,
    json_option,
    lake_option,
    print_json,
    reason_option,
    spinner,
)

audit = Commands(
    "audit",
    help="Verify, sign, explain, export and replay the lineage.",
    epilog="Example: subtype audit verify",
)
app = Commands(commands=[audit])

_cohort = click.argument("cohort", help="A cohort that holds the patient.")
_patient = click.argument("patient", help="The patient's id.")

_MOST_BREAKS = 10


@audit.command(epilog="Example: subtype audit verify nsclc@1.zip")
@click.argument("path", required=False, type=PATH, help="A bundle, a lake or STUDY@N.")
@click.option("--head", metavar="HASH", help="A head hash that was kept elsewhere.")
@click.option(
    "--public-key",
    type=PATH,
    multiple=True,
    metavar="FILE.pem",
    help="Demand that each release is signed by this key, or by one of several.",
)
@lake_option
@json_option
def verify(
    path: Path | None,
    head: str | None,
    public_key: tuple[Path, ...],
    lake: Path | None,
    as_json: bool,
) -> None:
    """Rehash the ledger and every file, and name the first break."""
    found = Lake(lake).verify(path, head, public_key)
    if as_json:
        print_json(found)
    elif not found.breaks:
        print(f"Intact: {found.entries:,} ledger entries and {found.files:,} files.")
        if found.erased:
            print(f"Files erased, as the ledger records: {found.erased:,}.")
        if found.lost:
            print(f"Files lost for good, as the ledger records: {len(found.lost):,}.")
        if found.unreplayable:
            print(f"Releases that no longer replay: {', '.join(found.unreplayable)}.")
        for signed in found.signatures:
            print(f"{signed.release} is signed by key {signed.key} (entry {signed.entry:,}).")
        if found.bundle_key:
            print(f"The whole bundle is signed by key {found.bundle_key}.")
        print(*found.notes, f"Head hash: {found.head}", sep="\n")
    more = len(found.breaks) - _MOST_BREAKS
    fail_if(found.breaks[:_MOST_BREAKS] + [f"{more:,} more; --json lists all."] * (more > 0))


@audit.command(epilog="Example: subtype audit sign nsclc@1 private.pem")
@click.argument("release", help="STUDY@N.")
@click.argument("private_key", type=PATH, help="An Ed25519 key, in PEM.")
@lake_option
@json_option
def sign(release: str, private_key: Path, lake: Path | None, as_json: bool) -> None:
    """Sign a release, and the ledger up to now."""
    signed = Lake(lake).sign(release, private_key)
    if as_json:
        print_json(signed)
    else:
        print(f"Signed {release} with key {signed.key} (ledger entry {signed.entry:,}).")


@audit.command(epilog="Example: subtype audit explain nsclc --asset hazard_ratios")
@click.argument("study", help="STUDY, or a release such as STUDY@1.")
@click.option("--patient", metavar="ID", help="Why this patient has this subtype.")
@click.option("--asset", metavar="KEY", help="Where this asset or table comes from.")
@lake_option
@json_option
def explain(
    study: str, patient: str | None, asset: str | None, lake: Path | None, as_json: bool
) -> None:
    """Show the chain from source files to a result."""
    found = Lake(lake).explain(study, patient, asset)
    if as_json:
        print_json(found)
    else:
        print_explanation(found, is_detailed=asset is not None)


@audit.command(epilog="Example: subtype audit export nsclc@1 --out nsclc.zip")
@click.argument("release", help="STUDY@N.")
@click.option("--out", type=PATH, metavar="FILE.zip", help="Default: in the lake's exports/.")
@click.option("--with-data", is_flag=True, help="Add patients' data, so that it can be replayed.")
@click.option("--sign", type=PATH, metavar="FILE.pem", help="A private key, to sign every file.")
@lake_option
@json_option
def export(
    release: str,
    out: Path | None,
    with_data: bool,
    sign: Path | None,
    lake: Path | None,
    as_json: bool,
) -> None:
    """Write a release's bundle: dossier, ledger, checksums, RO-Crate and PROV."""
    done = Lake(lake).export_bundle(release, out, with_data, sign)
    if as_json:
        print_json(done)
    else:
        print(f"Wrote {done.file}, {'with' if with_data else 'without'} patient-level data.")
        print(f"SHA-256: {done.checksum}\nHead hash: {done.head}")


@audit.command(epilog="Example: subtype audit replay nsclc@1")
@click.argument("release", help="STUDY@N, or a bundle with data.")
@lake_option
@json_option
def replay(release: str, lake: Path | None, as_json: bool) -> None:
    """Rebuild a release in an empty lake, and compare each artefact."""
    with spinner() as progress:
        found = Lake(lake).replay(release, progress)
    if as_json:
        print_json(found)
    else:
        for artefact in found.artefacts:
            tables = f" ({', '.join(artefact.tables)})" if artefact.tables else ""
            print(f"{artefact.verdict:<10} {artefact.asset}{tables}")
        counts = Counter(artefact.verdict for artefact in found.artefacts)
        print(
            f"{found.release}: {counts['identical']} identical, {counts['equal']} equal within a "
            f"relative {found.relative_tolerance:g} and an absolute {found.absolute_tolerance:g}, "
            f"{counts['different']} different."
        )
        if found.software_changes:
            print(f"Since the release, {'; '.join(found.software_changes)}.")
    fail_if([] if found.is_reproduced else [f"{found.release} was not reproduced."])


@app.command(epilog="Example: subtype repair")
@lake_option
@json_option
def repair(lake: Path | None, as_json: bool) -> None:
    """Rebuild what is missing or damaged, from the kept sources."""
    with spinner() as progress:
        done = Lake(lake).repair(progress)
    (print_json if as_json else print_repair)(done)
    fail_if(done.problems)


@app.command(epilog='Example: subtype withdraw trial P0017 --reason "form W-112"')
@_cohort
@_patient
@reason_option
@lake_option
@json_option
def withdraw(
    cohort: str, patient: str, reason: str | None, lake: Path | None, as_json: bool
) -> None:
    """Keep a patient out of future results. Past releases stay as they are."""
    done = Lake(lake).withdraw(cohort, patient, reason or "")
    if as_json:
        print_json(done)
    else:
        print(f"Withdrawn from {', '.join(done.cohorts)} (ledger entry {done.entry:,}).")
        if done.copies:
            print(f"Known by their values under another id in: {', '.join(done.copies)}.")
        if done.studies:
            print(f"Out of date until `subtype run`: {', '.join(done.studies)}.")


@app.command(epilog='Example: subtype erase trial P0017 --reason "request 2031-14"')
@_cohort
@_patient
@reason_option
@click.option("--yes", is_flag=True, help="Do not ask first.")
@lake_option
@json_option
def erase(
    cohort: str, patient: str, reason: str | None, yes: bool, lake: Path | None, as_json: bool
) -> None:
    """Purge a patient from every stored version, for good."""
    done = Lake(lake).erase(cohort, patient, reason or "", dry_run=not yes)
    (print_json if as_json else print_erasure)(done)
    if not yes:
        print("Erase? This cannot be undone. [y/N] ", end="", file=sys.stderr, flush=True)
        if as_json or sys.stdin.readline().strip().lower() not in ("y", "yes"):
            print(file=sys.stderr)
            fail_if(["Nothing was erased. Answer yes, or add --yes."])
        foreseen, done = done.remains, Lake(lake).erase(cohort, patient, reason or "")
        for line in (line for line in done.remains if line not in foreseen):
            print(line)
    if not as_json:
        print(f"Erased (ledger entry {done.entry:,}). `subtype run` brings the results up to date.")


@app.command(epilog="Example: subtype link trial registry --different-people")
@click.argument("cohort", help="A cohort.")
@click.argument("other", help="A cohort of another id space.")
@click.option(
    "--same-people/--different-people",
    default=None,
    help="Whether one id means one person in both.",
)
@reason_option
@lake_option
@json_option
def link(
    cohort: str,
    other: str,
    same_people: bool | None,
    reason: str | None,
    lake: Path | None,
    as_json: bool,
) -> None:
    """Say whether a patient who leaves one cohort leaves the other."""
    if same_people is None:
        raise click.UsageError("Give --same-people or --different-people.")
    entry = Lake(lake).link(cohort, other, same_people, reason)
    if as_json:
        print_json({"entry": entry})
    else:
        fate = "hold in both" if same_people else "do not pass between them by id"
        print(f"Withdrawals and erasures {fate} (ledger entry {entry:,}).")
