"""A class name means one thing throughout the package."""

import ast
from collections import defaultdict
from pathlib import Path

import subtype_assets


def test_no_two_classes_share_a_name():
    root, places = Path(subtype_assets.__file__).parent, defaultdict(list)
    for path in root.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(path.relative_to(root).as_posix())
    assert places["Lake"]
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}
