"""The asset graph as text. Run this module to write its snapshot, after a change that is meant."""

from pathlib import Path
from tempfile import TemporaryDirectory

from subtype_assets.orchestration import build_lake_defs
from subtype_assets_tests.lakes import add_cohort, write
from subtype_assets_tests.orchestration.edits import tiny_lake

SNAPSHOT = Path(__file__).with_suffix(".txt")


def drawn(root):
    """Each asset of a consensus study and of a tree, with its group, checks and parents."""
    lake = tiny_lake(root, preset="consensus", validation=["south"])
    add_cohort(lake, "south", 10)
    write(lake, "studies/tree.yaml", {"discovery": ["north"]})
    definitions = build_lake_defs(lake)
    checks = [check for asset in definitions.assets for check in asset.check_keys]
    lines = []
    for spec in sorted(definitions.resolve_all_asset_specs(), key=lambda spec: spec.key):
        named = sorted(check.name for check in checks if check.asset_key == spec.key)
        lines += [" ".join([spec.key.to_user_string(), f"({spec.group_name})", *named])]
        lines += sorted(f"    {dep.asset_key.to_user_string()}" for dep in spec.deps)
    return lines


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        SNAPSHOT.write_text("\n".join(drawn(Path(folder))) + "\n")
