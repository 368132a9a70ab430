"""Commands that write a lake's YAML files."""

from dataclasses import asdict
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from subtype_assets.api import Lake
from subtype_assets.cli.common import JsonOption, LakeOption, commands, print_json
from subtype_assets.errors import InputError

app = commands()

Name = Annotated[str, typer.Argument(help="Letters, digits, _ and -.")]
Replace = Annotated[bool, typer.Option("--replace", help="Overwrite a file of this name.")]


def _option(help: str, metavar: str = "TEXT") -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False)


def _split(values: list[str] | None) -> list[str]:
    return [item.strip() for value in values or [] for item in value.split(",") if item.strip()]


class _TakesLists(TyperCommand):
    """Reads `--discovery a b` as `--discovery a --discovery b`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        lists = {name for option in self.params if option.multiple for name in option.opts}
        repeated: list[str] = []
        for argument in args:
            if not argument.startswith("-") and len(repeated) > 1 and repeated[-2] in lists:
                repeated.append(repeated[-2])
            repeated.append(argument)
        return super().parse_args(ctx, repeated)


@app.command(epilog="Example: subtype add luad counts.tsv.gz genes.tsv clinical.xlsx calls.maf")
def add(
    name: Name,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="Files and folders; or gdc:PROJECT, cbioportal:STUDY, xena:HUB/DATASET, "
            "geo:GSE12345 or a URL.",
        ),
    ],
    scale: Annotated[
        str | None, _option("counts, tpm, log2, beta, numeric, binary, mixed or qlq_items.")
    ] = None,
    unit: Annotated[str | None, _option("Of times: days, months or years.")] = None,
    orientation: Annotated[str | None, _option("features_in_rows or samples_in_rows.")] = None,
    id: Annotated[str | None, typer.Option("--id", metavar="COLUMN", help="The ids.")] = None,
    columns: Annotated[list[str] | None, _option("Columns that are features.", "A,B")] = None,
    event: Annotated[str | None, _option("The status that means an event.", "VALUE")] = None,
    endpoint: Annotated[list[str] | None, _option("An endpoint.", "NAME=TIME,STATUS")] = None,
    arm: Annotated[str | None, _option("The treatment arm.", "COLUMN")] = None,
    control: Annotated[str | None, _option("The control arm.", "VALUE")] = None,
    rows: Annotated[str | None, _option("Leaves one row for each patient.", "SQL")] = None,
    layer: Annotated[str | None, _option("An AnnData layer or cBioPortal profile.")] = None,
    sheet: Annotated[str | None, _option("The sheet of a workbook.")] = None,
    decimal: Annotated[str | None, _option("The decimal mark: . or ,", "MARK")] = None,
    replace: Replace = False,
    lake: LakeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a cohort's YAML from files or a download."""
    added = Lake(lake).add(
        name,
        *files,
        replace=replace,
        scale=scale,
        unit=unit,
        orientation=orientation,
        id=id,
        columns=_split(columns),
        event=event,
        endpoint=endpoint,
        arm=arm,
        control=control,
        rows=rows,
        layer=layer,
        sheet=sheet,
        decimal=decimal,
    )
    if as_json:
        print_json(asdict(added))
    else:
        print(*added.inferred, f"Wrote {added.path}", sep="\n")
        print(f"Next: subtype study NAME --discovery {name}")


@app.command(cls=_TakesLists, epilog="Example: subtype study nsclc --discovery luad lusc --k 4")
def study(
    name: Name,
    discovery: Annotated[list[str], _option("Cohorts to find subtypes in.", "COHORT...")],
    validation: Annotated[list[str] | None, _option("Cohorts to check in.", "COHORT...")] = None,
    preset: Annotated[
        str | None, _option("consensus, weslr, gene_pairs, network or quality_of_life.")
    ] = None,
    k: Annotated[
        list[str] | None, typer.Option("--k", "-k", metavar="K...", help="k, or its candidates.")
    ] = None,
    guide: Annotated[str | None, _option("A known grouping that may steer.", "COLUMN")] = None,
    where: Annotated[str | None, _option("Who discovery uses.", "SQL")] = None,
    reference: Annotated[str | None, _option("Who the controls are.", "SQL")] = None,
    endpoints: Annotated[list[str] | None, _option("The first is primary.", "NAME...")] = None,
    covariates: Annotated[list[str] | None, _option("For the Cox model.", "COLUMN...")] = None,
    gene_sets: Annotated[list[str] | None, _option("GMT files.", "FILE...")] = None,
    replace: Replace = False,
    lake: LakeOption = None,
) -> None:
    """Write a commented study file."""
    if not all(number.isdecimal() for number in _split(k)):
        raise InputError("--k takes whole numbers, such as --k 4 or --k 3 4 5.")
    ks = [int(number) for number in _split(k)]
    path = Lake(lake).study(
        name,
        _split(discovery),
        replace,
        preset=preset,
        validation=_split(validation),
        k=ks[0] if len(ks) == 1 else ks,
        guide=guide,
        where=where,
        reference=reference,
        endpoints=_split(endpoints),
        covariates=_split(covariates),
        gene_sets=gene_sets,
    )
    print(f"Wrote {path}\nNext: subtype run {name}")


@app.command(epilog="Example: subtype schema study")
def schema(kind: Annotated[str, typer.Argument(help="cohort or study.")]) -> None:
    """Print the JSON Schema of a YAML file, for editors."""
    print_json(Lake.schema(kind))
