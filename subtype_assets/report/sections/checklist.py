"""Where the report answers the items of TRIPOD and REMARK, and which the author must answer.

The items are paraphrased and grouped by topic; their numbers are those of the two statements.
"""

from typing import NamedTuple

import pandas as pd

from subtype_assets.report.blocks import Listing, Section
from subtype_assets.report.results import Results


class Item(NamedTuple):
    """`tables` are those whose sections answer it; `yours` is what only the author knows."""

    topic: str
    tripod: str
    remark: str
    tables: str = ""
    yours: str = ""


_ITEMS = (
    Item("Title and abstract", "1, 2", "", yours="Both"),
    Item("Background and aims", "3a, 3b", "1", yours="The aims, and what was specified in advance"),
    Item("Source of the data", "4a, 4b, 5a", "6", "patients", "Design, setting and dates"),
    Item("Who was eligible", "5b", "2", "flow", "The cohorts' own entry criteria"),
    Item("Treatments", "5c", "3", "trials", "What was given, and how it was chosen"),
    Item("Specimens", "", "4", yours="Material, preservation and storage"),
    Item("Outcomes", "6a, 6b", "7", "survival", "Definitions, and who assessed them blind"),
    Item("Measurements", "7a, 7b", "5", "patients", "The assay, its timing and its blinding"),
    Item("Candidate covariates", "7a", "8", "covariate_screen"),
    Item("Sample size", "8", "9", yours="Why these numbers suffice"),
    Item("Missing data", "9", "10", "patients flow"),
    Item("How features and the model were chosen", "10a, 10b", "10, 11", "methods"),
    Item("How new patients are assigned", "10c", "", "platforms"),
    Item("Measures of performance", "10d", "10", "methods"),
    Item("Recalibration", "10e, 17", "", "platforms"),
    Item("How the groups were formed", "11", "11", "structure risk_scores methods"),
    Item("Discovery against validation", "12, 13c", "", "platforms trials", "How settings differ"),
    Item("Flow of patients", "13a", "12", "flow"),
    Item("Patients' characteristics", "13b", "13", "clinical_screen trials"),
    Item("Groups against known prognostic variables", "", "14", "clinical_screen trials"),
    Item("Patients and events in each analysis", "14a", "12", "flow survival"),
    Item("Unadjusted effects and curves", "14b", "15", "survival"),
    Item("Adjusted effects", "", "16, 17", "covariate_screen"),
    Item("The model, and how to use it", "15a, 15b", "", yours="Publish `subtype release`'s file"),
    Item("Performance with intervals", "16", "", "survival platforms trials"),
    Item("Assumptions and internal validation", "10b", "18", "survival structure"),
    Item("Limitations and interpretation", "18, 19a, 19b", "19", yours="Both"),
    Item("Implications", "20", "20", yours="Clinical use, and further research"),
    Item("Supplements and funding", "21, 22", "", yours="Protocol, data access and funders"),
)


def section(results: Results) -> Section | None:
    if not results.has("survival_tests"):
        return None
    places, rows = _places(results), []
    for item in _ITEMS:
        where = ", ".join(dict.fromkeys(places[t] for t in item.tables.split() if t in places))
        yours = item.yours or ("" if where else "Not done in this study: say why")
        rows.append([*item[:3], where, yours])
    caption = (
        "The items of TRIPOD (Collins 2015) and REMARK (McShane 2005), in short. Use the "
        "statements themselves for a submission."
    )
    headings = ["Topic", "TRIPOD", "REMARK", "Section of this report", "For the author"]
    return Section(
        "Checklist",
        [Listing(caption, pd.DataFrame(rows, columns=headings))],
        citations=[
            "Collins GS, Reitsma JB, Altman DG, Moons KGM (2015). Transparent reporting of a "
            "multivariable prediction model for individual prognosis or diagnosis (TRIPOD). Ann "
            "Intern Med 162:55-63.",
            "McShane LM et al. (2005). Reporting recommendations for tumor marker prognostic "
            "studies (REMARK). J Natl Cancer Inst 97:1180-1184.",
        ],
    )


def _places(results: Results) -> dict[str, str]:
    """The title of the section that shows each table, for those that this study has."""
    survival = "Survival" if "survival" in results.artefacts else "Validation"
    titles = {
        "patients": "Data",
        "structure": results.nouns.capitalize(),
        "clinical_screen": "Clinical profile" if results.has("labels") else "Validation",
        "covariate_screen": survival,
        "platforms": "Validation",
        "trials": "Treatment",
        "risk_scores": "Signature",
    }
    always = {"flow": "Patient flow", "methods": "Methods", "survival": survival}
    return always | {table: title for table, title in titles.items() if results.has(table)}
