"""Quality of life over time in each trial: completion, change and deterioration."""

import pandas as pd

from subtype_assets.methods.prepare.questionnaire import SCALE_NAMES, is_higher_better
from subtype_assets.methods.profiles.association import MIN_DESCRIBED
from subtype_assets.report import words
from subtype_assets.report.blocks import Block, Figure, Listing, Section, alternatives, listing
from subtype_assets.report.figures.trial import changes_size, draw_changes
from subtype_assets.report.results import Results

_WHERE = {"group": "Group", "arm": "Arm"}


def section(results: Results) -> Section | None:
    if not results.has("qol_completion"):
        return None
    settings = results.settings["trial"]["quality_of_life"]
    cohorts = results.table("qol_completion")["cohort"].unique()
    panels = {cohort: _blocks(results, cohort, settings) for cohort in cohorts}
    methods = (
        "Questionnaires were scored by the EORTC manual. Change from baseline was described at "
        "each visit in those who answered, and compared between arms by analysis of covariance on "
        f"the baseline score. {_definition(settings)}"
    )
    return Section("Quality of life over time", alternatives(panels), [methods])


def _blocks(results: Results, cohort: str, settings: dict) -> list[Block]:
    completion, changes, worsened = (
        _labelled(results.table(name, cohort=cohort))
        for name in ("qol_completion", "qol_change", "qol_deterioration")
    )
    about = (
        "These analyses are exploratory, and describe those who answered. Where completion falls, "
        "or differs between arms, those patients are no longer as randomised. Compare arms within "
        "a group: groups that were formed on baseline scores drift towards the mean. "
        + words.evidence_text(completion["evidence"].iloc[0])
    )
    if (
        not results.table("trials", cohort=cohort)["design"]
        .isin(["randomised", "single_arm"])
        .all()
    ):
        about += " The arms are not as randomisation left them: see Treatment."
    blocks: list[Block] = [about, _completion(results, cohort, completion)]
    for scale in dict.fromkeys(settings["scales"]):
        if len(own := changes[changes["scale"] == scale]):
            blocks += _change_blocks(results, cohort, own)
    return blocks + ([_deterioration(cohort, worsened, settings)] if len(worsened) else [])


def _labelled(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(group=rows["subtype"].fillna("All"))


def _completion(results: Results, cohort: str, rows: pd.DataFrame) -> Listing:
    rows = rows.assign(
        cell=[
            f"{r.completed:,} / {r.expected:,}" + f" ({r.rate:.0%})" * bool(r.expected)
            for r in rows.itertuples()
        ],
        Visit=rows["visit"].map("{:g}".format).mask(rows["is_baseline"], "Baseline"),
        Months=(rows["time_days"] / words.DAYS_PER_MONTH).round(1),
        Group=rows["group"],
    )
    wide = rows.groupby(["Group", "Visit", "Months", "arm"], sort=False, dropna=False)["cell"]
    expected = "Deaths are not known, so a form is expected of everyone."
    if results.summary(f"quality_of_life/{cohort}")["knows_deaths"]:
        expected = "A form is expected of those alive and followed at the visit's median time."
    return Listing(
        f"Questionnaires completed, of those expected. {expected}",
        wide.first().unstack(sort=False).rename_axis(columns=None).reset_index().fillna("–"),
        words.file_name("qol_completion", cohort),
    )


def _change_blocks(results: Results, cohort: str, rows: pd.DataFrame) -> list[Block]:
    scale = rows["scale"].iloc[0]
    title = f"Change from baseline in {SCALE_NAMES[scale]} ({scale})"
    direction = f"A rise is {'better' if is_higher_better(scale) else 'worse'}."
    groups = [group for group in ("All", *results.groups) if group in set(rows["group"])]
    titles = {
        g: "All patients" if g == "All" else f"{words.capital(results.noun)} {g}" for g in groups
    }
    arms = results.table("qol_completion", cohort=cohort)["arm"].unique()
    data = {"rows": rows[["group", "arm", "time_days", "change", "lower", "upper"]]}
    data |= {"colours": results.colours_of(sorted(arms)), "titles": titles}
    name = words.file_name("qol_change", cohort, scale)
    caption = f"{title}, with 95% intervals. {direction} A point needs five patients."
    figure = Figure(name, caption, draw_changes, data, changes_size(len(titles)))
    table = listing(
        f"{title}, with 95% intervals. {direction} Differences from the control are adjusted for "
        "the baseline score.",
        rows.assign(
            visit=rows["visit"].map("{:g}".format),
            mean=_points(rows, "change", "lower", "upper"),
            gap=_points(rows, "difference", "difference_lower", "difference_upper"),
        ),
        {"group": "Group", "visit": "Visit", "arm": "Arm", "patients": "Patients"}
        | {"baseline_mean": "At baseline", "mean": "Change", "gap": "Difference"},
        name,
    )
    return [figure, table]


def _points(rows: pd.DataFrame, *columns: str) -> list[str]:
    return [
        "" if pd.isna(mean) else f"{mean:.1f}" + f" ({low:.1f} to {high:.1f})" * pd.notna(low)
        for mean, low, high in rows[list(columns)].to_numpy(float)
    ]


def _deterioration(cohort: str, rows: pd.DataFrame, settings: dict) -> Listing:
    records = list(rows.itertuples())
    return listing(
        f"Time to deterioration, with 95% intervals. {_definition(settings)} The p-value is that "
        "of treatment by group, given ten events for each coefficient; the FDR is over the scales. "
        "NR: not reached.",
        rows.assign(
            scale=[f"{SCALE_NAMES[r.scale]} ({r.scale})" for r in records],
            counts=[f"{r.events:,} / {r.patients:,}" for r in records],
            median=[
                words.median_text(r.median_days, r.lower_days, r.upper_days, "NR")
                if r.patients >= MIN_DESCRIBED
                else "–"
                for r in records
            ],
            ratio=[
                "" if r.is_control else words.ratio_text(r.hr, r.lower, r.upper) for r in records
            ],
        ),
        {"scale": "Scale"}
        | _WHERE
        | {"counts": "Events / patients", "median": "Median, months", "ratio": "Hazard ratio"}
        | {"interaction_p_value": "p", "fdr": "FDR"},
        words.file_name("qol_deterioration", cohort),
    )


def _definition(settings: dict) -> str:
    confirmed = ", and again at the next assessment" * settings["confirmed"]
    death = "or death" if settings["counts_death"] else "and death is no event"
    return (
        f"Deterioration is a score at least {settings['points']:g} points worse than at baseline"
        f"{confirmed}, {death}. Others with a baseline are censored at their last assessment."
    )
