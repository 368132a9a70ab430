"""The report in a browser: looking up, searching, saving, a phone, print and accessibility."""

import base64
import gzip
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from subtype_assets.report import lookup
from subtype_assets.report.blocks import Listing
from subtype_assets.report.page import templates
from subtype_assets_tests.browser import cut_off, open_page
from subtype_assets_tests.lakes import DISEASE, build, edit, small_lake, write

EMT = "HALLMARK_EPITHELIAL_MESENCHYMAL_TRANSITION"
NAMES = {"A": "=Basal <b>", "B": "Terminal respiratory unit"}
WCAG_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
PRINTED_WIDTH = 700  # pixels of A4 within its margins

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    look = {"colours": {"A": "yellow"}}
    lake = small_lake(tmp_path_factory.mktemp("page"), names=NAMES, figures=look)
    symbols = DISEASE.genes["symbol"]
    sets = {name: symbols[20 * n :][:20] for n, name in enumerate([EMT, *"WXYZ"])}
    write(lake, "studies/s.gmt", "".join("\t".join([n, "-", *s]) + "\n" for n, s in sets.items()))
    edit(lake, "studies/small.yaml", gene_sets=["s.gmt"], permutations=50)
    build(lake)
    return lake


@pytest.fixture(scope="module")
def browser_page():
    with open_page() as page:
        yield page


@pytest.fixture
def page(browser_page, lake):
    browser_page.emulate_media(media="screen")
    browser_page.set_viewport_size({"width": 1280, "height": 900})
    browser_page.goto((lake.layout.reports / "small.html").as_uri())
    return browser_page


@pytest.fixture(scope="module")
def dull_gene(lake):
    """One that marks nothing, and so is not among the markers."""
    query = "select feature from feature_tests group by all order by max(abs(effect)) limit 1"
    return lake.sql(query)["feature"][0]


def look_up(page, query, heading):
    page.locator("#look-up input").fill(query)
    expect(page.locator(".found h3").first).to_contain_text(heading)
    return page.locator(".found .listing").first


def saved(page, block, button):
    with page.expect_download() as download:
        block.get_by_role("button", name=button).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def table_saved(page, listing):
    return pd.read_csv(io.BytesIO(saved(page, listing, "Save CSV")[1]), encoding="utf-8-sig")


def test_any_gene_is_shown_in_every_group(lake, page, dull_gene):
    assert dull_gene not in page.locator("#markers").text_content()
    listing = look_up(page, f" {dull_gene.lower()} ", dull_gene)
    values = lake.sql(
        "select name, count(*) as n, avg(value) as mean, stddev(value) as sd "
        "from harmonised_matrices join labels using (cohort, patient) "
        f"where feature = '{dull_gene}' group by name, subtype order by subtype"
    )
    rows = [row.split("\t") for row in listing.locator("tbody tr").all_inner_texts()]
    assert [row[0] for row in rows] == values["name"].tolist()
    assert np.allclose(np.array(rows)[:, 1:4].astype(float), values.iloc[:, 1:], rtol=0.006)
    table = table_saved(page, listing)
    assert table["Group"][0] == "'=Basal <b>" and np.allclose(table["Mean"], values["mean"], 0.006)
    svg = saved(page, page.locator(".found figure").first, "Save SVG")[1].decode()
    assert svg.count("<circle") == 4 and "=Basal &lt;b&gt;" in svg


def test_a_pathway_is_found_by_its_words(lake, page):
    listing = look_up(page, "epithelial-mesenchymal transition", EMT)
    scores = lake.sql(f"from enrichment where gene_set = '{EMT}' order by subtype")["nes"]
    assert np.allclose(table_saved(page, listing)["NES"], scores, rtol=0.006)
    page.locator("#look-up input").fill("no such thing")
    expect(page.locator("#look-up > [role=status]")).to_contain_text("Nothing among")
    assert not page.locator(".found h3").count()


def test_the_look_up_holds_summaries_alone_and_says_what_it_leaves_out(lake, page, monkeypatch):
    packed = page.locator("#look-up").get_attribute("data-sheets")
    text = gzip.decompress(base64.b64decode(packed)).decode()
    assert "north-0" not in text
    for sheet in json.loads(text)["sheets"]:
        assert {len(column) for column in sheet["columns"]} == {4 * len(sheet["names"])}
    monkeypatch.setattr(lookup, "MOST_CELLS", 40)
    sheet = json.loads(lookup.lookup_json(lake.results("small")._open().results))["sheets"][0]
    best = lake.sql("select feature from feature_tests group by all order by min(fdr)")["feature"]
    assert (set(sheet["names"]), sheet["left_out"]) == (set(best[:10]), len(best) - 10)


def test_a_search_finds_the_tables_own_words_or_says_that_it_cannot(page, dull_gene):
    listing = page.locator("#gene-sets .listing").first
    listing.locator("input").fill("Epithelial mesenchymal transition ")
    expect(listing.locator("tbody tr:visible")).to_have_count(4)
    listing.locator("input").fill(dull_gene)
    expect(listing.get_by_role("status")).to_contain_text("No row")
    listing.get_by_role("button", name="Look it up").click()
    expect(page.locator(".found h3").first).to_contain_text(dull_gene)


def test_after_going_back_a_search_box_and_its_rows_agree(page):
    listing = page.locator("#gene-sets .listing").first
    listing.locator("input").fill("epithelial")
    page.goto("about:blank")
    page.go_back()
    rows = 4 if listing.locator("input").input_value() else 20
    expect(listing.locator("tbody tr:visible")).to_have_count(rows)


def test_every_figure_and_table_can_be_saved(lake, page):
    for kind, button in (("figure", "saveSvg"), ("figure", "savePng"), (".listing", "saveTable")):
        assert page.locator(kind).count() == page.locator(f"[data-does={button}]").count() > 5
    figure = page.locator("#figure-markers")
    name, svg = saved(page, figure, "Save SVG")
    assert name == "markers.svg" and b"</svg>" in svg
    with Image.open(io.BytesIO(saved(page, figure, "Save PNG")[1])) as png:
        assert png.width == 7 * 300 and len(png.getcolors(10**6)) > 100
    ratios = page.locator("#survival .listing", has_text="Hazard ratios").first
    for ratio in lake.sql("from hazard_ratios where model = 'unadjusted'").query("hr > 0")["hr"][
        :3
    ]:
        assert f"{ratio:.2f} (" in page.locator("#survival").text_content()
    table, lines = table_saved(page, ratios), ratios.locator("tbody tr").all_inner_texts()
    assert table["Term"].tolist() == [line.split("\t")[1] for line in lines]


def test_a_long_table_is_saved_whole():
    blocks = templates().get_template("blocks.html").module
    html = blocks.table(Listing("Long.", pd.DataFrame({"n": range(1000)})))
    text = gzip.decompress(base64.b64decode(re.search('data-csv="(.*?)"', html)[1]))
    assert html.count("<tr>") == 401 and text.split()[-1] == b"999"


def test_nothing_is_cut_off_on_a_phone(page, dull_gene):
    page.set_viewport_size({"width": 390, "height": 800})
    look_up(page, dull_gene, dull_gene)
    assert not cut_off(page) and page.evaluate("document.documentElement.scrollWidth") == 390
    for tab in page.get_by_role("tab").all():
        tab.dispatch_event("click")
        assert not cut_off(page)
    cell = page.locator(".stacked td:nth-child(2)").first
    heading = page.locator(".stacked th:nth-child(2)").first.text_content()
    assert heading in cell.evaluate("(cell) => getComputedStyle(cell, '::before').content")
    page.locator("#figure-markers").get_by_role("button", name="Enlarge").click()
    assert cut_off(page) == ["markers"]


def test_the_page_prints_whole(page):
    page.locator("#gene-sets input").first.fill("epithelial")
    page.set_viewport_size({"width": PRINTED_WIDTH, "height": 900})
    page.emulate_media(media="print")
    assert not cut_off(page)
    assert not page.locator("tbody tr, figure img").locator("visible=false").count()
    assert not page.locator("input:visible, .tools:visible").count()
    assert page.evaluate(
        "[...document.querySelectorAll('.rows')].every((b) => b.scrollHeight <= b.clientHeight + 1)"
    )


@pytest.mark.parametrize("width", [1280, 390])
def test_it_meets_wcag_aa(page, dull_gene, width):
    page.set_viewport_size({"width": width, "height": 900})
    look_up(page, dull_gene[:-1], dull_gene[:-1])
    page.evaluate("document.querySelectorAll('tbody tr:nth-child(n+4)').forEach((r) => r.remove())")
    found = Axe().run(page, options={"runOnly": WCAG_AA, "resultTypes": ["violations"]})
    assert not found.violations_count, found.generate_report()
    assert "color-contrast" in {rule["id"] for rule in found.response["passes"]}
