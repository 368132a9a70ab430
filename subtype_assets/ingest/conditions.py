"""Users' SQL conditions, evaluated by a DuckDB that can reach no file or network."""

import re

import pandas as pd

from subtype_assets.errors import InputError
from subtype_assets.ingest.cells import nearest_column

_SEALED: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "threads": 1,
    "memory_limit": "2GB",
}


def evaluate(condition: str, table: pd.DataFrame, where: str) -> pd.Series:
    """True, false or missing for each row. Text is compared without regard to letter case.

    Messages quote neither DuckDB nor the condition, since both can hold a cell's value.
    """
    import duckdb

    mentioned = [name for name in table if name.lower() in condition.lower()]
    _require_stage_spelling(condition, table[mentioned], where)
    # A column with no value at all could be compared with a number or with text.
    columns = [
        f"{'NULL' if table[name].isna().all() else _quoted(name)} AS {_quoted(name)}"
        for name in mentioned
    ]
    with duckdb.connect(config=_SEALED) as connection:
        try:
            connection.execute("SET default_collation = 'nocase'; SET lock_configuration = true")
            rows = connection.from_df(table[mentioned].assign(_row=range(len(table))))
            rows = rows.project(", ".join([*columns, "_row"]))
            truth = duckdb.SQLExpression(condition).cast(duckdb.dtype("BOOLEAN")).alias("truth")
            result = rows.select(truth, "_row").order("_row").to_arrow_table()
        except duckdb.Error as error:
            raise InputError(f"{where}: {_explain(error, condition, table)}") from None
    if result.num_rows != len(table):
        raise InputError(f"{where}: the condition must be true or false for each row.")
    return pd.Series(result["truth"].to_numpy(), table.index, "boolean")


def _require_stage_spelling(condition: str, table: pd.DataFrame, where: str) -> None:
    """Stages are read as I to IV, so `stage <> 'Stage IV'` would quietly hold for everyone."""
    literal = re.search(
        r"(?<![\w'])stage\b[^']*'(stage[^']*|(IV|I{1,3})[A-C]\d?)'", condition, re.I
    )
    stages = [table[name].dropna() for name in table if name.lower() == "stage"]
    if literal and any(len(s) and s.isin(["0", "I", "II", "III", "IV"]).all() for s in stages):
        raise InputError(f"{where}: `stage` holds I, II, III and IV. Compare it with those.")
    roman = re.search(r"(?<![\w'])stage\b[^']*'(IV|I{1,3})'", condition, re.I)
    if roman and any(s.astype(str).str.match("(?i)stage").any() for s in stages):
        raise InputError(
            f"{where}: `stage` is not in the form I to IV. Add `group: {{stage: stage}}`."
        )


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _explain(error: Exception, condition: str, table: pd.DataFrame) -> str:
    kind = type(error).__name__
    unknown = re.search(r'Referenced column "([^"]+)"', str(error))
    if kind == "BinderException" and unknown:
        is_operand = re.search(rf'(=|<>)\s*"?{re.escape(unknown[1])}', condition)
        named = "a column that does not exist" if is_operand else f'"{unknown[1]}", not a column'
        advice = "Put text in single quotes." if is_operand else nearest_column(unknown[1], table)
        return f"the condition names {named}. {advice}"
    if kind in ("ConversionException", "BinderException"):
        return "the condition compares values of different kinds. Quote text, and not numbers."
    if kind == "PermissionException":
        return "a condition cannot read files. Use the table's own columns."
    return "the condition is not one valid SQL expression. An example: age >= 65 and sex = 'F'"
