"""What a run warns of is in the report too."""

import pandas as pd

from subtype_assets_tests.lakes import build, edit, small_lake, write


def test_a_cohorts_warning_is_on_the_page_until_it_is_answered(tmp_path):
    lake = small_lake(tmp_path)
    path = next((tmp_path / "data/demo").glob("north.clinical*"))
    clinical = pd.read_table(path)
    write(lake, path, clinical.assign(tissue=["normal"] * 5 + ["tumour"] * 75))
    build(lake)
    [[cohort, warning]] = lake.sql("select cohort, warning from data_warnings").to_numpy()
    page = (tmp_path / "reports/small.html").read_text()
    assert cohort == "north" and "5 rows are normal or benign" in warning
    assert "5 rows are normal or benign" in page and "Yes: 1 warning, about north." in page

    edit(lake, "cohorts/north.yaml", sample_type="none")
    build(lake, draws=False)
    assert lake.sql("from findings where claim = 'data_warnings'").empty
