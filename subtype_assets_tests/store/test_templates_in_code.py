import shutil

from subtype_assets.store import code


def test_a_changed_template_changes_the_code_of_the_page(tmp_path, monkeypatch):
    report = tmp_path / "subtype_assets/report"
    shutil.copytree(code._ROOT / "subtype_assets/report/templates", report / "templates")
    shutil.copy(code._ROOT / "subtype_assets/report/page.py", report)
    monkeypatch.setattr(code, "_ROOT", tmp_path)
    monkeypatch.setattr(code, "_is_package", code._is_package.__wrapped__)
    scan = code._scan.__wrapped__
    before = scan("subtype_assets.report.page")[0]
    (report / "templates/study.html").write_text("Another page")
    assert scan("subtype_assets.report.page")[0] != before
