"""Where the report answers the items of TRIPOD+AI and REMARK, and which the author must answer.

The items are paraphrased and grouped by topic; their numbers are those of the two statements.
"""

from typing import NamedTuple

import pandas as pd

from subtype_assets.report.blocks import Listing, Section
from subtype_assets.report.results import Results


class ChecklistItem(NamedTuple):
    """`tables` are those whose sections answer it; `yours` is what only the author knows."""

    topic: str
    tripod: str
    remark: str
    tables: str = ""
    yours: str = ""


_ITEMS = (
    ChecklistItem("Title and abstract", "1, 2", "", yours="Both"),
    ChecklistItem("Background and aims", "3a, 3b, 4", "1", yours="The aims, and the intended use"),
    ChecklistItem(
        "Inequalities and fairness", "3c, 14", "", yours="What is known, and what was done"
    ),
    ChecklistItem("Source of the data", "5a, 5b, 6a", "6", "patients", "Design, setting and dates"),
    ChecklistItem("Who was eligible", "6b", "2", "flow", "The cohorts' own entry criteria"),
    ChecklistItem("Treatments", "6c", "3", "trials", "What was given, and how it was chosen"),
    ChecklistItem("Specimens", "", "4", yours="Material, preservation and storage"),
    ChecklistItem("Preparation and quality checks", "7", "", "patients methods"),
    ChecklistItem(
        "Outcomes", "8a, 8b, 8c", "7", "survival", "Definitions, and who assessed them blind"
    ),
    ChecklistItem(
        "Measurements", "9a, 9b, 9c", "5", "patients", "The assay, its timing and its blinding"
    ),
    ChecklistItem("Candidate covariates", "", "8", "covariate_screen"),
    ChecklistItem(
        "Sample size", "10", "9", yours="Why these numbers suffice; see `subtype sample-size`"
    ),
    ChecklistItem("Missing data", "11", "10", "patients flow"),
    ChecklistItem("How features and the model were chosen", "12a, 12b, 12c", "10, 11", "methods"),
    ChecklistItem("Differences between cohorts", "12d, 23b", "", "platforms trials"),
    ChecklistItem("Measures of performance", "12e", "10", "methods"),
    ChecklistItem("Recalibration", "12f, 24", "", "platforms"),
    ChecklistItem("How new patients are assigned", "12g", "", "platforms"),
    ChecklistItem(
        "Groups of unequal size", "13", "", "methods", "Any rebalancing before the data came in"
    ),
    ChecklistItem("How the groups were formed", "15", "11", "structure risk_scores methods"),
    ChecklistItem(
        "Discovery against validation", "16, 20c", "", "platforms trials", "How settings differ"
    ),
    ChecklistItem(
        "Ethics, and patients' involvement", "17, 19", "", yours="Approval, consent, their part"
    ),
    ChecklistItem("Funding and interests", "18a, 18b", "", yours="Both"),
    ChecklistItem(
        "Protocol and registration", "18c, 18d", "", yours="The dossier holds the locked plan"
    ),
    ChecklistItem(
        "Sharing of data and code", "18e, 18f", "", yours="Where; see `subtype audit export`"
    ),
    ChecklistItem("Flow of patients", "20a", "12", "flow"),
    ChecklistItem("Patients' characteristics", "20b", "13", "clinical_screen trials"),
    ChecklistItem("Groups against known prognostic variables", "", "14", "clinical_screen trials"),
    ChecklistItem("Patients and events in each analysis", "21", "12", "flow survival"),
    ChecklistItem("Unadjusted effects and curves", "", "15", "survival"),
    ChecklistItem("Adjusted effects", "", "16, 17", "covariate_screen"),
    ChecklistItem(
        "The model, and how to use it", "22", "", yours="Publish `subtype release`'s file"
    ),
    ChecklistItem("Performance with intervals", "23a", "", "survival platforms trials"),
    ChecklistItem("Assumptions and internal validation", "12c", "18", "survival structure"),
    ChecklistItem("Interpretation and limitations", "25, 26", "19", yours="Both"),
    ChecklistItem(
        "Use in care", "27a, 27b", "", yours="Who makes the calls, and what follows a no-call"
    ),
    ChecklistItem("Implications", "27c", "20", yours="Clinical use, and further research"),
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
        "The items of TRIPOD+AI (Collins 2024) and REMARK (McShane 2005), in short. Use the "
        "statements themselves for a submission."
    )
    headings = ["Topic", "TRIPOD+AI", "REMARK", "Section of this report", "For the author"]
    return Section(
        "Checklist",
        [Listing(caption, pd.DataFrame(rows, columns=headings))],
        citations=[
            "Collins GS et al. (2024). TRIPOD+AI statement: updated guidance for reporting "
            "clinical prediction models that use regression or machine learning methods. BMJ "
            "385:e078378.",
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
