"""Committed tables as DuckDB views, in a database of the caller's own that locks nothing."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path

import duckdb

from subtype_assets.store.checksums import Checksums
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import Manifest, Stored

_OWNER = {"cohorts": "cohort", "studies": "study"}


def connect(
    layout: Layout,
    ledger: Ledger,
    manifests: Iterable[Manifest],
    last_run: int,
    fixed_views: dict[str, str],
    query: str | None = None,
    also_in: dict[str, str] | None = None,
    hidden: dict[str, list[str]] | None = None,
) -> duckdb.DuckDBPyConnection:
    """An in-memory database with a view of each table in `manifests`.

    Parameters
    ----------
    last_run
        The history views, `builds` and `cohort_versions`, stop after this run.
    fixed_views
        The columns, as SQL, of views that exist even when nothing fills them.
    query
        If given, views that it cannot be using are not made.
    also_in
        For some views, another that shows their rows too.
    hidden
        By scope, the COHORT/PATIENT of those whose rows its views leave out.
    """
    selects = {name: [_nothing(columns)] for name, columns in fixed_views.items()}
    behind: dict[str, list[Stored]] = {}
    for manifest in manifests:
        left_out = (hidden or {}).get(manifest.scope, [])
        for name, select, pieces in _selects(layout, manifest, left_out):
            for view in {name, (also_in or {}).get(name, name)}:
                behind.setdefault(view, []).extend(pieces)
                selects.setdefault(view, []).append(select)
    for scope in ledger.subjects("commit"):
        selects.setdefault("cohort_versions", []).extend(_versions(ledger, scope, last_run))
    words = set(re.findall(r"\w+", query.lower())) if query else set()
    is_listing = not words & {*selects, "builds"} or any("_schema" in word for word in words)
    checksums = Checksums(layout)  # DuckDB itself would read a damaged file
    for name in behind if is_listing else words & behind.keys():
        for piece in behind[name]:
            checksums.require(piece.hash)
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name, parts in selects.items():
        if parts and (is_listing or name in words):
            connection.execute(f'CREATE VIEW "{name}" AS {" UNION ALL BY NAME ".join(parts)}')
    if is_listing or "builds" in words:
        _add_builds(connection, layout, ledger, last_run)
    return connection


def _text(value: str | Path) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def _files(paths: Iterable[Path]) -> str:
    """A list of paths in which no character acts as a wildcard."""
    return "[" + ", ".join(_text(glob.escape(str(path))) for path in paths) + "]"


def _nothing(columns: str) -> str:
    nulls = (f'NULL::{kind} AS "{name}"' for name, kind in map(str.split, columns.split(",")))
    return f"SELECT {', '.join(nulls)} WHERE false"


def _selects(
    layout: Layout, manifest: Manifest, hidden: list[str]
) -> Iterable[tuple[str, str, list[Stored]]]:
    """Each view's name, its part of the view, and the tables that this reads."""

    def read(pieces: list[Stored]) -> str:
        files = _files(layout.objects / f"{piece.hash}.parquet" for piece in pieces)
        rows = f"read_parquet({files}, union_by_name = true, hive_partitioning = false)"
        if not (hidden and {"cohort", "patient"} <= {name for name, _ in pieces[0].columns}):
            return rows
        listed = ", ".join(map(_text, hidden))
        return f"(FROM {rows} WHERE concat(cohort, '/', patient) NOT IN ({listed}))"

    owner = f"{_text(manifest.name)} AS {_OWNER[manifest.scope.split('/')[0]]}"
    for name, pieces in manifest.tables.items():
        if pieces[0].is_view:
            yield name, f"SELECT {owner}, * FROM (FROM {read(pieces)})", pieces
    for made in manifest.own.values():
        for name, table in made.tables.items():
            if name.endswith("_values") and (names := made.tables.get(f"{name[:-7]}_features")):
                features = f"(SELECT list(feature ORDER BY position) FROM {read([names])})"
                yield (
                    f"{name[:-7]}_matrices",
                    f'SELECT {owner}, * EXCLUDE ("values"), unnest({features}) AS feature, '
                    f"nullif(unnest(\"values\"), 'nan'::FLOAT) AS value FROM {read([table])}",
                    [names, table],
                )


def _versions(ledger: Ledger, scope: str, last_run: int) -> list[str]:
    """One row for each version of a cohort, from the first commit that had it."""
    history = ledger.history(scope) if scope.startswith("cohorts/") else []
    firsts = {m.summary["version"]: m for m in reversed(history) if m.run <= last_run}
    return [
        f"SELECT {_text(m.name)} AS cohort, {number:d} AS version, "
        f"{m.summary['patients']:d} AS patients, {m.run:d} AS run, "
        f"{_text(m.summary['content_hash'])} AS content_hash, {_text(m.time)} AS time"
        for number, m in sorted(firsts.items())
    ]


def _add_builds(
    connection: duckdb.DuckDBPyConnection, layout: Layout, ledger: Ledger, last_run: int
) -> None:
    connection.execute(
        "CREATE TABLE builds (run BIGINT, asset VARCHAR, reused BOOLEAN, seconds DOUBLE, "
        "time VARCHAR, operator VARCHAR)"
    )
    visits = [listed for listed in ledger.listing if listed.kind in ("build", "reuse")]
    if visits:
        ledger.require_intact()
        files = _files(layout.ledger / listed.file_name for listed in visits)
        connection.execute(
            "INSERT INTO builds SELECT run, asset, kind = 'reuse', seconds, time, operator "
            f"FROM read_json({files}, hive_partitioning = false, columns = {{run: 'BIGINT', "
            "asset: 'VARCHAR', kind: 'VARCHAR', seconds: 'DOUBLE', time: 'VARCHAR', "
            f"operator: 'VARCHAR'}}) WHERE run <= {last_run:d}"
        )
