"""Commands that write a lake's YAML files."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from subtype_assets.api import Lake
from subtype_assets.cli.common import Commands, json_option, lake_option, print_json
from subtype_assets.errors import InputError, Question

app = Commands()

_name = click.argument("name", help="Letters, digits, _ and -.")
_replace = click.option("--replace", is_flag=True, help="Overwrite a file of this name.")


def _split(values: tuple[str, ...]) -> list[str]:
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def _several(name: str, metavar: str, help: str) -> Any:
    return click.option(name, multiple=True, metavar=metavar, help=help)


def _ask(question: Question, options: dict[str, Any]) -> None:
    """Add the answer to `options`. It is a value, several choices, or any option with its value."""
    print(question, file=sys.stderr)
    choices = f" ({' | '.join(question.choices[:12])})" if question.choices else ""
    answer = click.prompt(f"--{question.option.replace('_', '-')}{choices}", err=True).strip()
    option, parts = question.option, _split((answer,))
    is_choices = parts and set(parts) <= set(question.choices)
    values = [question.prefix + value for value in (parts if is_choices else [answer])]
    other, _, value = answer.partition(" ")
    if other.startswith("--") and other[2:].replace("-", "_") in options:
        option, values = other[2:].replace("-", "_"), [value.strip("\"' ")]
    is_several = isinstance(options[option], tuple)
    options[option] = (*options[option], *values) if is_several else values[-1]


class _TakesLists(click.Command):
    """Reads `--discovery a b` as `--discovery a --discovery b`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        lists = {name for option in self.params if option.multiple for name in option.opts}
        repeated: list[str] = []
        for argument in args:
            if not argument.startswith("-") and len(repeated) > 1 and repeated[-2] in lists:
                repeated.append(repeated[-2])
            repeated.append(argument)
        return super().parse_args(ctx, repeated)


@app.command(epilog="Example: subtype add luad counts.tsv.gz genes.tsv clinical.xlsx calls.maf")
@_name
@click.argument(
    "files",
    nargs=-1,
    required=True,
    metavar="FILE...",
    help="Files and folders; or gdc:PROJECT, cbioportal:STUDY, xena:HUB/DATASET, "
    "geo:GSE12345 or a URL.",
)
@_several(
    "--scale", "[FILE=]SCALE", "counts, tpm, log2, beta, numeric, binary, mixed or qlq_items."
)
@click.option("--orientation", help="features_in_rows or samples_in_rows.")
@click.option("--id", metavar="COLUMN", help="The ids.")
@_several("--columns", "A,B", "Columns that are features.")
@_several("--ignore", "NAME", "A row or column of a matrix to leave out.")
@_several("--missing", "[COLUMN=]TEXT", "What means not measured.")
@_several(
    "--endpoint",
    "NAME=TIME,STATUS",
    "TIME may be A+B, or the dates START..END. NAME=COLUMN is a response.",
)
@_several("--unit", "[ENDPOINT=]UNIT", "days, weeks, months or years.")
@_several("--event", "[ENDPOINT=]VALUE", "A status that means an event.")
@_several("--censored", "[ENDPOINT=]VALUE", "A third status that is no event.")
@_several("--competing", "[ENDPOINT=]VALUE", "A status that rules the event out, such as death.")
@_several("--entry", "[ENDPOINT=]COLUMN", "When each patient came under observation.")
@_several("--responder", "[ENDPOINT=]VALUE", "A value that counts as a response.")
@click.option("--dates", metavar="ORDER", help="day_first, month_first or year_first.")
@click.option("--sample-type", metavar="COLUMN", help="Tells tumours from normals; or none.")
@_several("--tumour", "VALUE", "The type of sample to analyse.")
@_several("--non-silent", "CLASS", "A class of mutation that counts.")
@_several("--silent", "CLASS", "A class of mutation that does not.")
@click.option("--arm", metavar="COLUMN", help="The treatment arm.")
@click.option("--control", metavar="VALUE", help="The control arm.")
@click.option("--rows", metavar="SQL", help="Leaves one row for each patient.")
@click.option("--layer", help="An AnnData layer or cBioPortal profile.")
@click.option("--sheet", help="The sheet of a workbook.")
@click.option("--decimal", metavar="MARK", help="The decimal mark: . or ,")
@_replace
@lake_option
@json_option
def add(
    name: str, files: tuple[str, ...], lake: Path | None, as_json: bool, **options: Any
) -> None:
    """Write a cohort's YAML from files or a download. In a terminal, it asks what is unclear."""
    options["columns"] = tuple(_split(options["columns"]))
    while True:
        try:
            added = Lake(lake).add(name, *files, **options)
            break
        except Question as question:
            if as_json or not (question.option and sys.stdin.isatty() and sys.stderr.isatty()):
                raise
            _ask(question, options)
    if as_json:
        print_json(asdict(added))
    else:
        print(*added.inferred, f"Wrote {added.path}", sep="\n")
        print(f"Next: subtype study NAME --discovery {name}")


@app.command(cls=_TakesLists, epilog="Example: subtype study nsclc --discovery luad lusc --k 4")
@_name
@click.option("--discovery", multiple=True, metavar="COHORT...", help="Cohorts to search.")
@click.option("--within", metavar="STUDY/NODE", help="Search one node of another study.")
@click.option("--validation", multiple=True, metavar="COHORT...", help="Cohorts to check in.")
@click.option(
    "--preset", help="tree (the default), consensus, weslr, gene_pairs, network or quality_of_life."
)
@click.option("--k", "-k", multiple=True, metavar="K...", help="k, or its candidates.")
@click.option("--guide", metavar="COLUMN", help="A known grouping that may steer.")
@click.option("--where", metavar="SQL", help="Who discovery uses.")
@click.option("--reference", metavar="SQL", help="Who the controls are.")
@click.option("--endpoints", multiple=True, metavar="NAME...", help="The first is primary.")
@click.option("--covariates", multiple=True, metavar="COLUMN...", help="For the Cox model.")
@click.option(
    "--gene-sets", multiple=True, metavar="SETS...", help="GMT files, or names such as hallmark."
)
@_replace
@lake_option
def study(
    name: str,
    discovery: tuple[str, ...],
    within: str | None,
    validation: tuple[str, ...],
    preset: str | None,
    k: tuple[str, ...],
    guide: str | None,
    where: str | None,
    reference: str | None,
    endpoints: tuple[str, ...],
    covariates: tuple[str, ...],
    gene_sets: tuple[str, ...],
    replace: bool,
    lake: Path | None,
) -> None:
    """Write a commented study file."""
    if not (discovery or within):
        raise InputError(
            "Name the cohorts with --discovery, or another study's node with --within."
        )
    if not all(number.isdecimal() for number in _split(k)):
        raise InputError("--k takes whole numbers, such as --k 4 or --k 3 4 5.")
    ks = [int(number) for number in _split(k)]
    path = Lake(lake).study(
        name,
        _split(discovery),
        replace,
        within=within,
        preset=preset,
        validation=_split(validation),
        k=ks[0] if len(ks) == 1 else ks,
        guide=guide,
        where=where,
        reference=reference,
        endpoints=_split(endpoints),
        covariates=_split(covariates),
        gene_sets=list(gene_sets),
    )
    print(f"Wrote {path}\nNext: subtype run {name}")


@app.command(epilog="Example: subtype schema study")
@click.argument("kind", help="cohort or study.")
def schema(kind: str) -> None:
    """Print the JSON Schema of a YAML file, for editors."""
    print_json(Lake.schema(kind))
