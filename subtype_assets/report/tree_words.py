"""What a tree of subtypes allows to be said."""

from collections.abc import Sequence

import pandas as pd

from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.report import words
from subtype_assets.report.results import Results

_MOST_LISTED = 4


def splits_of(nodes: pd.DataFrame) -> pd.DataFrame:
    """From the table `splits`, a row for each split of a `node`, made or set aside.

    `key` finds its histogram, and `is_below` says whether it lies within one group of the labels.
    """
    sizes = nodes.set_index("node")["patients"]
    below = set(nodes.loc[nodes["is_label"], "node"])
    rows = {}
    for row in nodes.dropna(subset="parent").to_dict("records"):
        name, parent = row["node"], row["parent"]
        below |= {name} if parent in below else set()
        key = name if row["verdict"] == "set_aside" else parent
        if key not in rows:
            rows[key] = row | {"key": key, "node": parent, "patients": sizes[parent]}
            rows[key] |= {"is_below": parent in below, "first": name, "sides": None}
            rows[key]["sizes"] = f"{sizes[name]:,} and {sizes[parent] - sizes[name]:,}"
        else:
            rows[key] |= {"second": name, "sides": f"{rows[key]['first']} and {name}"}
    return pd.DataFrame(rows.values()).astype({"p_value": float, "agreement": float})


def remarks(results: Results, splits: pd.DataFrame) -> list[str]:
    """What the tree adds to the count of subtypes."""
    is_aside = splits["verdict"] == "set_aside"
    made, is_notable = splits[~is_aside], ~splits["is_below"] | (splits["p_value"] < ALPHA)
    is_notable |= splits["parent"].isin(results.groups)
    return [
        *_other_borders(made[~made["is_below"]]),
        *_cut(results, made),
        *_nuisances(splits[is_aside & is_notable], made),
    ]


def gaps(made: pd.DataFrame) -> str:
    """The clearest gap's p-value must not seem to speak for the others."""
    p_values = made.loc[made["verdict"] == "gap", "p_value"]
    tests = words.p_text(p_values.min())
    if len(p_values) > 1:
        tests = f"the clearest {tests}, the weakest {words.p_text(p_values.max())}"
    return f"{words.count(len(p_values), 'gap')} in held-out patients, {tests}"


def _other_borders(above: pd.DataFrame) -> list[str]:
    said = []
    if len(strata := above[above["verdict"] == "stratum"]):
        said.append(
            f"Held-out patients reproduce the border between {_borders(strata, 'and')}, but show "
            "no gap there: these are strata."
        )
    if len(forced := above[above["verdict"] == "forced"]):
        said.append(
            f"The border between {_borders(forced, 'and')} is arbitrary: it "
            "was drawn only to give that many groups."
        )
    return said


def _cut(results: Results, made: pd.DataFrame) -> list[str]:
    ks, said = sorted(set(results.settings["k"])), []
    if len(results.groups) < ks[0]:
        least = results.settings["min_subtype_size"]
        said.append(f"No {ks[0]} groups of at least {least} patients were found.")
    elif len(ks) == 1:
        said.append(f"The study fixes k = {ks[0]}.")
    if len(hidden := made[made["is_below"] & (made["verdict"] == "gap")]):
        nodes = hidden["node"] + "."  # A given name may hold a full stop of its own.
        within = words.join(g for g in results.groups if nodes.str.startswith(f"{g}.").any())
        said.append(f"`k` leaves {words.count(len(hidden), 'gap')} inside {within}.")
    return said


def _nuisances(aside: pd.DataFrame, made: pd.DataFrame) -> list[str]:
    said = []
    if len(aside):
        causes = aside["follows"].mask(
            aside["nuisance"] == "feature", "the single feature " + aside["follows"]
        )
        were = (
            "was set aside, as it follows" if len(aside) == 1 else "were set aside, as they follow"
        )
        said.append(f"{words.count(len(aside), 'split')} {were} {_some(causes.unique(), ', ')}.")
    doubtful = made[made["follows"].notna() & (~made["is_below"] | (made["verdict"] == "gap"))]
    for factor, rows in doubtful.groupby("follows"):
        said.append(
            f"The split of {_borders(rows, 'from')} cannot be told from {factor}, which "
            "differs between its sides."
        )
    return said


def _borders(splits: pd.DataFrame, word: str) -> str:
    return _some((splits["first"] + f" {word} " + splits["second"]).tolist(), "; ")


def _some(items: Sequence[str], separator: str) -> str:
    rest = len(items) - _MOST_LISTED
    return separator.join([*items[:_MOST_LISTED], *[f"and {rest} more"] * (rest > 0)])


def factors(results: Results) -> str:
    summary, guide = results.summary("factors"), results.settings["guide"]
    checked, alike = summary["factors"], summary["like_the_guide"]
    plain = [name for name in checked if name not in alike]
    text = f"Each split was checked against {words.join([*plain, 'single features'])}"
    if within := [name for name in alike if name in checked]:
        text += f"; and, within each level of {guide}, against {words.join(within)}"
    if exempt := [name for name in alike if name not in checked]:
        text += f"; but not against what cannot be told from {guide}: {words.join(exempt)}"
    return f"{text}."


def methods(results: Results) -> list[str]:
    ks, least = sorted(set(results.settings["k"])), results.settings["min_subtype_size"]
    cut = f"The study set k = {ks[0]}, and the tree was cut there, opening the clearest gaps first."
    if len(ks) > 1:
        allowed = f"{ks[0]} to {ks[-1]}" if ks[-1] - ks[0] < len(ks) else words.join(ks, "or")
        cut = (
            "The labels are the fewest groups that show every gap, and every stratum that is far "
            f"likelier as two groups than as one, limited to {allowed}."
        )
    return [
        "Patients were split in two, again and again, along the direction that separated them "
        f"best, with features chosen afresh in each node and at least {least} patients on each "
        f"side. The search was repeated in {results.table('votes')['seed'].nunique()} folds. A "
        "split is a gap if held-out patients showed a trough between its sides, with an error "
        "rate of 5% shared over the whole search, and a stratum if they only reproduced it.",
        factors(results),
        "A split that followed one was set aside, and the node was searched again without it.",
        cut,
    ]
