import re
from pathlib import Path

from sklearn.metrics import adjusted_rand_score

PAGE = Path(__file__).parents[1] / "docs" / "python.md"


def test_the_tutorial_runs_and_finds_its_planted_groups(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL):
        exec(block, names)
    by_lake = names["labels"].set_index("patient")["subtype"][names["patients"]]
    assert names["tree"].verdict_ == "subtypes"
    by_tree = [*names["tree"].labels_, *names["calls"]]
    for found in (by_tree, names["nemo"].labels_, names["clusters"], by_lake):
        assert adjusted_rand_score(found, names["planted"]) == 1
    assert set(names["markers"]["view"]) == {"mrna", "protein"}
    assert len(names["methods"]) == 7
    assert names["study"].report.is_file()
