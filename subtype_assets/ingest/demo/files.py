"""The files of each demo, by path within the lake."""

from pathlib import Path
from pkgutil import resolve_name

from subtype_assets.errors import InputError, suggest

# Each function gives {path: text}, and one of its paths is studies/NAME.yaml.
DEMOS = {
    "tree": "subtype_assets.ingest.demo.consensus:tree_files",
    "consensus": "subtype_assets.ingest.demo.consensus:files",
    "quality-of-life": "subtype_assets.ingest.demo.quality_of_life:files",
    "gene-pairs": "subtype_assets.ingest.demo.gene_pairs:files",
    "network": "subtype_assets.ingest.demo.network:files",
}


def write_demo(root: Path, name: str) -> list[str]:
    """Write those of a demo's files that the lake lacks, and give the names of its studies."""
    spelled = name.replace("_", "-")
    if spelled not in DEMOS:
        raise InputError(f'There is no demo "{name}". {suggest(name, DEMOS)}')
    files: dict[str, str] = resolve_name(DEMOS[spelled])()
    for relative in sorted(files, key=lambda path: path.endswith(".yaml")):
        path = root / relative
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f".{path.name}")  # so that no run reads half a file
            partial.write_text(files[relative], encoding="utf-8")
            partial.replace(path)
    return [Path(path).stem for path in files if path.startswith("studies/")]
