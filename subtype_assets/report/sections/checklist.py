"""Where the report answers the items of TRIPOD+AI and REMARK, and which the author must answer.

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
    Item("Background and aims", "3a, 3b, 4", "1", yours="The aims, and the intended use"),
    Item("Inequalities and fairness", "3c, 14", "", yours="What is known, and what was done"),
    Item("Source of the data", "5a, 5b, 6a", "6", "patients", "Design, setting and dates"),
    Item("Who was eligible", "6b", "2", "flow", "The cohorts' own entry criteria"),
    Item("Treatments", "6c", "3", "trials", "What was given, and how it was chosen"),
    Item("Specimens", "", "4", yours="Material, preservation and storage"),
    Item("Preparation and quality checks", "7", "", "patients methods"),
    Item("Outcomes", "8a, 8b, 8c", "7", "survival", "Definitions, and who assessed them blind"),
    Item("Measurements", "9a, 9b, 9c", "5", "patients", "The assay, its timing and its blinding"),
    Item("Candidate covariates", "", "8", "covariate_screen"),
    Item("Sample size", "10", "9", yours="Why these numbers suffice; see `subtype sample-size`"),
    Item("Missing data", "11", "10", "patients flow"),
    Item("How features and the model were chosen", "12a, 12b, 12c", "10, 11", "methods"),
    Item("Differences between cohorts", "12d, 23b", "", "platforms trials"),
    Item("Measures of performance", "12e", "10", "methods"),
    Item("Recalibration", "12f, 24", "", "platforms"),
    Item("How new patients are assigned", "12g", "", "platforms"),
    Item("Groups of unequal size", "13", "", "methods", "Any rebalancing before the data came in"),
    Item("How the groups were formed", "15", "11", "structure risk_scores methods"),
    Item("Discovery against validation", "16, 20c", "", "platforms trials", "How settings differ"),
    Item("Ethics, and patients' involvement", "17, 19", "", yours="Approval, consent, their part"),
    Item("Funding and interests", "18a, 18b", "", yours="Both"),
    Item("Protocol and registration", "18c, 18d", "", yours="The dossier holds the locked plan"),
    Item("Sharing of data and code", "18e, 18f", "", yours="Where; see `subtype audit export`"),
    Item("Flow of patients", "20a", "12", "flow"),
    Item("Patients' characteristics", "20b", "13", "clinical_screen trials"),
    Item("Groups against known prognostic variables", "", "14", "clinical_screen trials"),
    Item("Patients and events in each analysis", "21", "12", "flow survival"),
    Item("Unadjusted effects and curves", "", "15", "survival"),
    Item("Adjusted effects", "", "16, 17", "covariate_screen"),
    Item("The model, and how to use it", "22", "", yours="Publish `subtype release`'s file"),
    Item("Performance with intervals", "23a", "", "survival platforms trials"),
    Item("Assumptions and internal validation", "12c", "18", "survival structure"),
    Item("Interpretation and limitations", "25, 26", "19", yours="Both"),
    Item("Use in care", "27a, 27b", "", yours="Who makes the calls, and what follows a no-call"),
    Item("Implications", "27c", "20", yours="Clinical use, and further research"),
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
