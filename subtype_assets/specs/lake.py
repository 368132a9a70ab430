"""lake.yaml: settings of a whole lake. They never change a result."""

from pathlib import Path

from pydantic import Field

from subtype_assets.specs.base import Spec, parse_yaml, validate


class LakeSpec(Spec):
    scheduler: str | None = Field(None, description="The address of a Dask scheduler.")
    key_prefix: str | None = Field(None, description="Put before the keys of Dagster's assets.")
    reports_url: str | None = Field(None, description="Where the folder reports/ is served.")


def read_lake(path: Path) -> LakeSpec:
    """The defaults, if there is no such file or it holds only comments."""
    text = path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""
    if all(line.lstrip()[:1] in ("", "#") for line in text.splitlines()):
        return LakeSpec()
    return validate(LakeSpec, parse_yaml(text, path.name), path.name, text)
