"""The manual's confirmatory study, on the real trials."""

import shlex
import shutil
import zipfile

from click.testing import CliRunner

from subtype_assets import Lake
from subtype_assets.cli.main import app
from subtype_assets_tests.audit.test_plan import blank_figures, part  # noqa: F401
from subtype_assets_tests.audit.test_signatures import key_pair
from subtype_assets_tests.lakes import EXAMPLES
from subtype_assets_tests.test_docs import ROOT, commands


def test_it_is_locked_signed_and_replayed_with_oaks_published_figures(data, tmp_path, monkeypatch):
    built = shutil.ignore_patterns("store", "reports", "releases", "exports")
    shutil.copytree(EXAMPLES / "trials", tmp_path / "examples/trials", ignore=built)
    monkeypatch.chdir(tmp_path)
    for path, name in zip(key_pair(tmp_path, "ours"), ("private.pem", "public.pem"), strict=True):
        path.rename(name)
    for line in commands(ROOT / "docs/plan.md"):
        done = CliRunner().invoke(app, shlex.split(line)[1:])
        assert done.exit_code == 0, f"{line}\n{done.output}"
    assert "identical  studies/profiles@1/labels" in done.output
    assert "identical  studies/confirm/trials/oak" in done.output

    lake = Lake("examples/trials/confirmatory")
    overall = lake.sql("from hazard_ratios where model = 'treatment' and endpoint = 'os'")
    found = overall.set_index("cohort")[["hr", "lower", "upper", "patients"]].round(2)
    assert found.loc["oak"].tolist() == [0.73, 0.62, 0.86, 850]
    assert found.loc["discovery"].tolist() == [0.68, 0.51, 0.89, 287]
    with zipfile.ZipFile("oak.zip") as bundle:
        opening = part(bundle.read("dossier.html").decode(), "opening")
        report = bundle.read("report.html").decode()
    assert "locked in confirm@1 before the outcomes of oak were loaded" in opening
    for text in (opening, part(report, "findings")):
        assert "13.8 (12.1 to 15.9) with Atezolizumab and 9.6 (8.7 to 11.3) with Docetaxel" in text
    assert "Each arm within each group" in report
