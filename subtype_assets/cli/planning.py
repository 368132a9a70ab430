"""The command that sizes a validation study."""

from pathlib import Path
from typing import Any

import click

from subtype_assets.api import Lake
from subtype_assets.cli.common import Commands, json_option, lake_option, print_frame

app = Commands()

_RATIOS = "GROUP=RATIO,..."


def _ratios(
    context: click.Context, option: click.Parameter, text: str | None
) -> dict[str, float] | None:
    try:
        pairs = [pair.rpartition("=") for pair in text.split(",")] if text else []
        return {group.strip(): float(ratio) for group, _, ratio in pairs} or None
    except ValueError:
        raise click.BadParameter("write it as A=1,B=1.5") from None


@app.command(epilog="Example: subtype sample-size nsclc@1 --treatment-ratios A=0.6,B=1")
@click.argument("release", help="STUDY@N, or a study.")
@click.option("--power", default=0.8, show_default=True)
@click.option("--alpha", default=0.05, show_default=True, help="Two-sided.")
@click.option("--hazard-ratios", metavar=_RATIOS, callback=_ratios, help="Default: discovery's.")
@click.option(
    "--treatment-ratios", metavar=_RATIOS, callback=_ratios, help="Against control, in each group."
)
@click.option("--event-share", type=float, help="Who will have an event. Default: discovery's.")
@click.option("--treated", default=0.5, show_default=True, help="The share in the treated arm.")
@lake_option
@json_option
def sample_size(release: str, lake: Path | None, as_json: bool, **assumed: Any) -> None:
    """Say how many events and patients a validation needs."""
    sizes = Lake(lake).sample_size(release, **assumed)
    if as_json:
        print_frame(sizes, as_json)
        return
    print(f"For {assumed['power']:.0%} power at a two-sided alpha of {assumed['alpha']:g}:")
    for row in sizes.astype(object).where(sizes.notna(), None).itertuples():
        about = ", ".join(filter(None, [row.test.capitalize() + " test", row.arm, row.endpoint]))
        if row.events is None:
            print(f"{about}: not sized, as {row.basis}.")
        else:
            print(
                f"{about}: {row.events:,} events, in {row.patients:,} patients with a call if "
                f"{row.event_share:.0%} have one. From {row.basis}: {row.ratios}."
            )
