"""What the columns of published tables mean. A quantity has one name in every table."""

from functools import cache
from pathlib import Path

import yaml


def describe_column(table: str, column: str) -> str | None:
    """None for a column that the user's data named."""
    return _glossary().get(f"{table}.{column}") or _glossary().get(column)


@cache
def _glossary() -> dict[str, str]:
    return yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), yaml.CSafeLoader)
