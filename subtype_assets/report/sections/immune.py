"""Cell-type fractions and checkpoint genes by group."""

from subtype_assets.report import words
from subtype_assets.report.blocks import Section
from subtype_assets.report.measures import DESCRIPTIVE, comparison_blocks
from subtype_assets.report.results import Results


def section(results: Results) -> Section | None:
    if "immune_tests" not in results.artefacts:
        return None
    made = Section("Immune profile")
    if results.has("immune_tests"):
        made.blocks.append(DESCRIPTIVE)
    if "cell_fractions" in results.artefacts:
        _add_fractions(results, made)
    _add_checkpoints(results, made)
    return made


def _add_fractions(results: Results, made: Section) -> None:
    fit = results.summary("cell_fractions")
    made.blocks.append(
        f"The data have {fit['genes']:,} of the cell signature's {fit['signature_genes']:,} genes. "
        f"The fractions fit better than random profiles (p < 0.05) in {fit['reliable']:,} of "
        f"{words.count(fit['patients'], 'patient')}, and only those are compared. They are shares "
        f"of the signature's {fit['cell_types']} cell types, not of the whole sample."
    )
    made.methods.append(
        "Cell-type fractions were estimated on the linear scale by ν-support-vector regression "
        "(Newman 2015), and compared by rank-sum tests."
    )
    made.citations.append(
        "Newman AM et al. (2015). Robust enumeration of cell subsets from tissue expression "
        "profiles. Nat Methods 12:453-457."
    )
    if len(tests := results.table("immune_tests", kind="cell_type")):
        made.blocks += comparison_blocks(
            results, tests, "cell_fractions", "Cell type", "Estimated fraction"
        )
    else:
        made.skipped["Cell types by group"] = "It needs two groups with fractions that fit."


def _add_checkpoints(results: Results, made: Section) -> None:
    summary = results.summary("immune_tests")
    if len(tests := results.table("immune_tests", kind="checkpoint")):
        scale = results.summary(f"harmonised/{summary['view']}")["normalisation"]
        made.blocks += comparison_blocks(
            results, tests, "checkpoints", "Gene", f"Expression, {scale}"
        )
        made.methods.append(
            f"The checkpoint genes {words.join(summary['checkpoints'])} were compared by rank-sum "
            "tests."
        )
    else:
        made.skipped["Checkpoint genes"] = (
            "It needs two groups in which they vary."
            if summary["checkpoints"]
            else f"The view {summary['view']} has none of those in `immune: checkpoints`."
        )
