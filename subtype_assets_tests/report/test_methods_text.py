import re
from importlib.metadata import version

import pytest

from subtype_assets.methods.registry import LEARNERS
from subtype_assets.report.blocks import Section
from subtype_assets.report.methods_text import methods_of
from subtype_assets_tests.lakes import build, small_lake

NO_ONE_PAPER = {"hierarchical", "sklearn"}


def test_a_method_is_cited_once_where_it_is_first_named():
    sections = [
        Section("Survival", methods=["Cox models (lifelines), Cox models, ComBat (Johnson 2007)."]),
        Section("Consensus", methods=["By snf (neighbours = 9)."], citations=["Johnson (2007)."]),
    ]
    sentences, works = methods_of(sections)
    assert sentences == [
        f"The analysis used subtype-assets {version('subtype-assets')}.",
        "By snf (Wang 2014; neighbours = 9).",
        "Cox models (Cox 1972; lifelines; Davidson-Pilon 2019), Cox models, ComBat (Johnson 2007).",
    ]
    assert [work.split()[0] for work in works] == ["Cox", "Davidson-Pilon", "Johnson", "Wang"]


@pytest.mark.parametrize("learner", sorted(LEARNERS.keys() - NO_ONE_PAPER))
def test_every_learner_has_its_paper(learner):
    assert len(methods_of([Section("Consensus", methods=[f"By {learner}."])])[1]) == 1


def test_a_report_says_how_k_was_chosen_and_lists_what_it_cites(tmp_path):
    build(lake := small_lake(tmp_path, k=[3, 4]))
    page = (lake.layout.reports / "small.html").read_text()
    assert "gene_sets: [hallmark]" in page
    paragraph, _, listed = page.partition('id="methods"')[2].partition("<ol")
    assert "k = 4 was chosen from 3 and 4, without outcomes" in paragraph
    works = set(re.findall(r"<li>(\S+) .*?\((\d{4})\)", listed))
    cited = set(re.findall(r"([A-Z][\w-]+)(?: and \w+)? \(?((?:19|20)\d\d)\b", paragraph))
    assert {("Lloyd", "1982"), ("Mantel", "1966"), ("Cox", "1972")} <= cited <= works
