"""A study as an object: its tables, its figures on request, and its labels in an AnnData."""

import json
import re

import anndata
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.colors import to_hex, to_rgba
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from sklearn.metrics import adjusted_rand_score

from subtype_assets import InputError
from subtype_assets.cli.main import app
from subtype_assets.report import export
from subtype_assets.report.palette import contrast
from subtype_assets_tests.lakes import DISEASE, add_cohort, build, edit, small_lake, write

NAMES = {"A": "Squamous basal", "B": "Terminal respiratory unit"}
LOOK = {
    "colours": {"A": "#ffee00", "male": "teal", "north": "red", "Squamus basal": "red"},
    "sizes_mm": {"heat_map": [90, 90], "flow": [170, 60], "markrs": [90, 90]},
    "labels": {"Months": "Monate"},
}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    lake = small_lake(tmp_path_factory.mktemp("study"), names=NAMES, covariates=["sex", "age"])
    symbols = DISEASE.genes["symbol"]
    sets = {f"HALLMARK_SET_{name}": symbols[20 * n :][:20] for n, name in enumerate(["ONE", "TWO"])}
    write(lake, "studies/s.gmt", "".join("\t".join([n, "-", *s]) + "\n" for n, s in sets.items()))
    edit(lake, "studies/small.yaml", gene_sets=["s.gmt"], permutations=50)
    build(lake)
    return lake


@pytest.fixture(scope="module")
def study(lake):
    return lake.results("small")


@pytest.fixture(scope="module")
def patients(lake):
    rows = lake.sql("from labels join clinical using (cohort, patient) order by patient")
    return rows.set_index("patient")


@pytest.fixture(scope="module")
def gene(lake):
    return lake.sql("from markers where rank = 1 order by subtype, direction")["feature"][0]


def values_of(lake, gene):
    rows = lake.sql(f"from harmonised_matrices where feature = '{gene}' order by patient")
    return rows.set_index("patient")["value"]


def texts(figure):
    return {text.get_text().replace("\n", " ").strip() for text in figure.findobj(Text)}


def command(lake, *arguments):
    given = [*map(str, arguments), "--lake", str(lake.layout.root)]
    return CliRunner().invoke(app, given, catch_exceptions=False).output


def test_it_shows_its_findings_and_gives_its_tables(lake, study):
    answer = study.findings["What marks each?"][0]
    assert answer in repr(study) and "Squamous basal" in study._repr_html_()
    labels = lake.sql("select * exclude study from labels")
    pd.testing.assert_frame_equal(study.table("labels"), labels, check_dtype=False, check_like=True)
    assert {"labels", "table_1"} <= set(study.tables)
    assert re.search(r"\d+ \(\d+%\)", study.table("table_1").to_csv())
    with pytest.raises(InputError, match='Did you mean "labels"'):
        study.table("lables")


def test_a_figure_of_the_report_saves_at_its_printed_size(study, tmp_path):
    figure = study.figure("survival", width_mm=85, height_mm=70)
    assert isinstance(figure, Figure) and "Kaplan-Meier" in figure.caption
    for kind in ("pdf", "svg", "png", "tiff"):
        figure.savefig(tmp_path / f"f.{kind}")
    pdf = (tmp_path / "f.pdf").read_bytes()
    assert re.search(rb"MediaBox \[ 0 0 240\.9\d* 198\.4", pdf) and b"/Type3" not in pdf
    assert ">Months</text>" in (tmp_path / "f.svg").read_text()
    with Image.open(tmp_path / "f.tiff") as tiff:
        assert (tiff.mode, tiff.info["dpi"]) == ("RGB", (300, 300))
        assert tiff.size == pytest.approx((85 / 25.4 * 300, 70 / 25.4 * 300), abs=1)


@pytest.mark.parametrize("options", [{}, {"width_mm": 120, "font_size": 12}])
def test_the_flow_diagram_stays_within_any_size(study, options):
    figure = study.figure("flow", **options)
    for part in [*figure.texts, *figure.artists]:
        assert figure.bbox.padded(1).count_contains(part.get_window_extent().corners()) == 4


def test_each_column_of_the_heat_map_is_one_patient_in_every_track(lake, study, patients, gene):
    own = pd.Series(np.where(patients["age"] > 65, "old", "young"), patients.index, name="mine")
    colours = {"male": "#0000ff", "female": "#ff0000", "old": "#000000", "young": "#00ff00"}
    figure = study.figure("heat_map", gene.lower(), tracks=["SEX", own[::-1]], colours=colours)
    tracks, cells = (axes.images[0].get_array() for axes in figure.axes[:2])
    values = values_of(lake, gene)
    z = (values - values.mean()) / values.std()
    order = [(z - cell).abs().idxmin() for cell in cells[0]]
    assert sorted(order) == list(patients.index) and np.allclose(z[order], cells[0], atol=1e-5)
    assert patients["subtype"][order].is_monotonic_increasing
    for row, levels in ((1, patients["sex"]), (2, own)):
        assert list(map(to_hex, tracks[row])) == levels[order].map(colours).tolist()


def test_a_gene_by_subtype_shows_every_patients_value(lake, study, patients, gene):
    [axes] = study.figure("feature", gene).axes
    by_subtype = values_of(lake, gene).groupby(patients["subtype"])
    for dots, (_, values) in zip(axes.lines[:4], by_subtype, strict=True):
        assert np.allclose(np.sort(dots.get_ydata()), np.sort(values))
    assert axes.get_ylabel() == "log2(TPM + 1)"  # these counts have genes' lengths


def test_components_take_their_colours_from_any_column(study, patients):
    by_sex, by_age = study.figure("components", "sex", "age").axes[:2]
    points = study.table("components").set_index("patient").loc[patients.index]
    assert np.allclose(by_sex.lines[0].get_xdata(), points["pc1"][patients["sex"] == "female"])
    assert np.allclose(by_age.collections[0].get_array(), patients["age"].dropna())


def test_an_alluvial_plot_has_a_band_for_each_pair_of_classes(study, patients):
    figure = study.figure("alluvial", "histology")
    counts = patients.groupby(["subtype", "histology"]).size()
    outlines = [band.get_paths()[0].vertices for band in figure.axes[0].collections]
    heights = [np.ptp(outline[outline[:, 0] == 0, 1]) for outline in outlines]
    assert np.allclose(sorted(heights), sorted(counts / len(patients)))
    assert (
        f"{adjusted_rand_score(patients['subtype'], patients['histology']):.2f}" in figure.caption
    )
    assert "index is 1.00" in study.figure("alluvial", "small").caption


def test_a_mutation_is_a_labeling(lake, study):
    gene, carriers = lake.sql("from mutation_screen order by carriers desc").loc[
        0, ["gene", "carriers"]
    ]
    assert f"mutated ({carriers})" in texts(study.figure("alluvial", f"{gene} mutation"))


def test_pathways_are_found_by_their_words(study):
    figure = study.figure("pathways", "set two")
    scores = (
        study.table("enrichment").query("gene_set == 'HALLMARK_SET_TWO'").sort_values("subtype")
    )
    assert np.allclose(figure.axes[0].collections[0].get_array().ravel(), scores["nes"])
    assert "SET TWO" in texts(figure) and "SET ONE" not in texts(figure)


def test_settings_reach_every_part_of_a_figure(study, gene):
    look = {"font": "DejaVu Serif", "font_size": 17, "colours": {"Squamous basal": "#ffee00"}}
    figure = study.figure("feature", gene, labels={"Terminal": "Distal", gene: "G"}, **look)
    figure.draw_without_rendering()
    [axes] = figure.axes
    assert to_rgba(axes.lines[0].get_color()) == to_rgba("#ffee00")
    assert axes.get_title("left") == "G" and "Distal" in axes.get_xticklabels()[1].get_text()
    assert axes.yaxis.label.get_fontname() == "DejaVu Serif"
    assert {tick.get_fontsize() for tick in axes.get_yticklabels()} == {17}
    heat_map = study.figure("markers", colour_scale=["black", "red"], colours=look["colours"])
    assert to_hex(heat_map.axes[0].images[0].get_cmap()(1.0)) == "#ff0000"
    assert all(contrast(to_hex(t.get_color()), "#ffffff") >= 4.5 for t in heat_map.findobj(Text))


@pytest.mark.parametrize(
    ("asked", "options", "message"),
    [
        (["survivl"], {}, "has no figure"),
        (["survival", "age"], {}, "Only these take items"),
        (["feature"], {}, "Name from 1"),
        (["feature", "sex"], {}, "has classes"),
        (["alluvial", "age"], {}, "has amounts"),
        (["components", "histologie"], {}, 'Did you mean "histology"'),
        (["components", "patient"], {}, "No column"),
        (["heat_map", "NO SUCH GENE"], {}, "analysed no feature"),
        (["pathways", "three"], {}, "No gene set"),
        (["heat_map"], {"font": "No Such Font"}, "not installed"),
        (["heat_map"], {"colours": {"A": "bleu"}}, "write a colour"),
        (["heat_map"], {"colours": {"femal": "red"}}, 'Did you mean "female"'),
        (["heat_map"], {"colors": {}}, 'Did you mean "colours"'),
        (["heat_map"], {"width_mm": 7}, "from 25 to 600"),
    ],
)
def test_a_mistake_is_named(study, asked, options, message):
    with pytest.raises(InputError, match=message):
        study.figure(*asked, **options)


def test_labels_go_into_an_anndata_by_sample_or_by_patient(study, patients):
    used = study.table("samples_used").set_index("patient")["sample"][patients.index[::-1]]
    adata = anndata.AnnData(obs=pd.DataFrame({"donor": [*used.index, "x"]}, [*used, "stranger"]))
    for key, on in (("subtype", None), ("subtype", None), ("by_donor", "donor")):
        study.annotate(adata, key, on)
        assert adata.obs[key][:-1].tolist() == patients["name"][used.index].tolist()
        assert pd.isna(adata.obs[key].iloc[-1]) and len(adata.uns[f"{key}_colors"]) == 4
    with pytest.raises(InputError, match="of your own"):
        study.annotate(adata, "donor")
    with pytest.raises(InputError, match="No id"):
        study.annotate(adata[-1:].copy())


def test_the_commands_save_a_figure_and_a_table(lake, tmp_path):
    out = tmp_path / "paper" / "figure 1.png"
    options = ["--track", "stage", "--width-mm", 127, "--dpi", 50, "--colour", "A=teal"]
    assert "all 80 patients" in command(lake, "figure", "small", "heat_map", "--out", out, *options)
    with Image.open(out) as image:
        assert image.width == 250
    assert "alluvial: " in command(lake, "figure", "small")
    command(lake, "table", "small", "table_1", "--out", tmp_path / "t.xlsx")
    assert "age" in pd.read_excel(tmp_path / "t.xlsx", "table_1").to_csv()
    assert list(json.loads(command(lake, "run", "--json"))["studies"][0]) == [
        "name",
        "findings",
        "report",
    ]


def test_changing_the_look_redraws_and_nothing_more(lake):
    edit(lake, "studies/small.yaml", figures=LOOK)
    assert [entry.asset for entry in lake.status().stale] == ["studies/small/report"]
    assert build(lake) == ["studies/small/report"]
    assert not lake.status().stale
    assert "#ffee00" in lake.results("small").report.read_text()
    assert "Monate" in texts(lake.results("small").figure("survival"))


def test_a_colour_or_a_size_of_nothing_is_reported(lake):
    edit(lake, "studies/small.yaml", figures=LOOK)
    colour, size = (text for text in lake.run().warnings if "`" in text)
    assert 'Did you mean "Squamous basal"' in colour and 'Did you mean "markers"' in size
    assert "Squamus basal" in lake.results("small").report.read_text()


def test_a_study_of_a_release_labels_and_draws_its_validation_cohorts(lake):
    for name in ("east", "west"):
        add_cohort(lake, name, 60)
    lake.release("small")
    write(lake, "studies/later.yaml", {"release": "small@1", "validation": ["east", "west"]})
    build(lake, "later", draws=False)
    study = lake.results("later")
    calls = study.table("assignments").merge(study.table("validation_samples")).set_index("sample")
    adata = anndata.AnnData(obs=calls[[]])
    study.annotate(adata)
    assert adata.obs["subtype"].dropna().to_dict() == calls["name"].dropna().to_dict()
    called = calls.query("cohort == 'west'")["subtype"].count()
    assert f"in {called} patients" in study.figure("alluvial", "sex", cohort="west").caption
    ratios = study.table("hazard_ratios").query("cohort == 'east' and model == 'unadjusted'")
    as_text = study.table(f"ratios_by_cohort_{ratios['endpoint'].iloc[0]}").query("In == 'east'")
    assert f"{ratios['hr'].dropna().iloc[0]:.2f} (" in as_text.to_csv()


def test_a_withdrawn_patient_leaves_at_once(lake, patients, monkeypatch):
    flow = texts(lake.results("small").figure("flow"))
    lake.withdraw("north", patients.index[0], reason="asked")
    study = lake.results("small")
    assert patients.index[0] not in set(study.table("labels")["patient"])
    assert "all 79 patients" in study.figure("heat_map").caption
    assert study.figure("markers").axes[0].images[0].get_array().shape[1] == 79
    assert sum(len(dots.get_xdata()) for dots in study.figure("components").axes[-1].lines) == 79
    assert texts(study.figure("flow")) == flow

    drawn = {}

    def blank(figures, *formats):
        drawn.update({figure.name: figure.data for figure in figures})
        return [[b""] * len(formats)] * len(figures)

    monkeypatch.setattr(export, "render_all", blank)
    lake.export("small")
    assert drawn["markers"]["z"].shape[1] == len(drawn["consensus_matrix"]["matrix"]) == 79
    assert sum(map(len, drawn["silhouettes"]["widths"].values())) == 79
