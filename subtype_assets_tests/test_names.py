"""A class name means one thing throughout the package."""

import ast
from collections import defaultdict
from pathlib import Path

import subtype_assets


def test_no_class_shares_its_name_with_another_or_with_a_type_alias():
    root, places, classes = Path(subtype_assets.__file__).parent, defaultdict(list), set()
    for path in root.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                classes.add(node.name)
                places[node.name].append(path.relative_to(root).as_posix())
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                places[node.id].append(path.relative_to(root).as_posix())
    assert "Lake" in classes
    assert {name: places[name] for name in classes if len(places[name]) > 1} == {}
