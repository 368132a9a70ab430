"""The lung study on real TCGA data, against what its paper found."""

import shutil

import pytest
from playwright.sync_api import expect

from subtype_assets import Lake
from subtype_assets_tests.browser import check_report, open_page
from subtype_assets_tests.lakes import EXAMPLES, build, subtype

ADENOCARCINOMA = """
    select subtype, avg((histology = 'LUAD')::int) as share
    from labels join clinical using (cohort, patient) group by all order by share
"""


@pytest.fixture(scope="module")
def lung(data, tmp_path_factory):
    root = tmp_path_factory.mktemp("lung")
    for folder in ("cohorts", "studies"):
        shutil.copytree(EXAMPLES / "nsclc" / folder, root / folder)
    lake = Lake(root)
    done = subtype(lake, "run", "nsclc")
    assert done.returncode == 0, done.stderr
    return lake


def check_histologies(lake):
    """Gives the squamous subtypes and the adenocarcinoma subtypes."""
    shares = lake.sql(ADENOCARCINOMA).set_index("subtype")["share"]
    assert len(shares) == 4
    assert (shares[:2] <= 0.10).all()
    assert (shares[2:] >= 0.80).all()
    return set(shares.index[:2]), set(shares.index[2:])


def test_every_sample_is_used_or_excluded_with_a_reason(lung):
    assert len(lung.sql("from labels")) == 1014
    reasons = lung.sql("from exclusions where endpoint is null")["reason"].value_counts().to_dict()
    assert reasons == {"normal sample": 108, "formalin-fixed sample": 11}


def test_the_subtypes_are_the_papers(lung):
    squamous, adenocarcinoma = check_histologies(lung)

    def enriched(gene):
        return set(lung.sql(f"from mutation_tests where gene = '{gene}' and z > 3")["subtype"])

    [egfr], [keap1], [nfe2l2] = enriched("EGFR"), enriched("KEAP1"), enriched("NFE2L2")
    assert {egfr, keap1} == adenocarcinoma
    assert enriched("STK11") == {keap1}
    assert nfe2l2 in squamous
    by_risk = lung.sql("from survival_summary where endpoint = 'pfi' order by median_days")
    assert by_risk["subtype"][0] == keap1
    tests = lung.sql("from survival_tests where is_primary")
    assert set(tests["test"]) == {"logrank", "logrank_permutation"}
    assert (tests["p_value"] < 0.001).all()
    assert set(tests["evidence"]) == {"blind"}


def test_only_the_borders_between_histologies_are_gaps(lung):
    squamous, _ = check_histologies(lung)
    assert lung.sql("from structure")["verdict"].tolist() == ["subtypes"]
    for border in lung.sql("from borders").itertuples():
        assert border.is_gap == ((border.subtype in squamous) != (border.other in squamous))


def test_the_report_is_small_and_says_what_the_data_support(lung):
    path = lung.layout.reports / "nsclc.html"
    assert path.stat().st_size < 6_000_000
    text = check_report(path)
    assert "Yes, 2: A+C (553) and B+D (461)" in text and "The study fixes k = 4" in text
    assert "Not shown within each cohort (tcga_luad and tcga_lusc)" in text
    assert "Not shown for overall survival" in text


def test_a_gene_is_found_under_any_of_its_names(lung):
    names = {"mki67 ": "MKI67", "HER2": "ERBB2", "PD-L1": "CD274", "ENSG00000181449.4": "SOX2"}
    with open_page() as page:
        page.goto((lung.layout.reports / "nsclc.html").as_uri())
        for asked, gene in names.items():
            page.locator("#look-up input").fill(asked)
            expect(page.locator(".found h3").first).to_have_text(f"{gene}: mrna", timeout=60_000)
    figure = lung.results("nsclc").figure("feature", *names)
    assert [axes.get_title("left") for axes in figure.axes] == list(names.values())


def test_the_raw_files_give_a_tree_that_first_parts_the_histologies(data, tmp_path):
    lake, tcga = Lake(tmp_path), data / "lung" / "tcga"
    shared = [
        data / "lung" / "genes_gencode_v22.tsv.gz",
        tcga / "clinical.tsv",
        tcga / "samples.tsv",
    ]
    for name in ("LUAD", "LUSC"):
        lake.add(name, tcga / f"TCGA-{name}.htseq_counts.tsv.gz", *shared)
    assert subtype(lake, "study", "nsclc", "--discovery", "LUAD", "LUSC").returncode == 0
    build(lake)
    assert lake.sql("from structure")["verdict"].tolist() == ["subtypes"]
    squamous, adenocarcinoma = lake.sql(
        "select avg((histology = 'LUAD')::int) as share from memberships join splits using (node) "
        "join clinical using (cohort, patient) where parent = 'all' group by node order by share"
    )["share"]
    assert squamous <= 0.10 and adenocarcinoma >= 0.80
