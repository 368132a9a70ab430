import pandas as pd

from subtype_assets.report.set_dots import set_dots


def test_without_a_marked_set_there_is_no_figure():
    dots = pd.DataFrame({"gene_set": ["one", "two"], "subtype": "A", "value": [1.0, -1.0]})
    assert set_dots(None, "sets", "", dots.assign(count=20, is_marked=False), "", "") == []
