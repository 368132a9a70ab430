from sqlalchemy import NullPool, create_engine

from subtype_assets.orchestration.sqlite import kept_open

NORMAL, FULL = 1, 2


def store(path):
    """As Dagster does, by a connection of its own. Gives how it waited for the disk."""
    path.parent.mkdir(exist_ok=True)
    for statement in ("pragma journal_mode = wal", "create table if not exists events (n)"):
        with create_engine(f"sqlite:///{path}", poolclass=NullPool).begin() as connection:
            connection.exec_driver_sql(statement)
    with create_engine(f"sqlite:///{path}", poolclass=NullPool).begin() as connection:
        connection.exec_driver_sql("insert into events values (1)")
        return connection.exec_driver_sql("pragma synchronous").scalar()


def test_only_the_lakes_own_databases_are_held_and_only_meanwhile(tmp_path):
    own, other = tmp_path / "own/runs.db", tmp_path / "other/runs.db"
    with kept_open(own.parent):
        assert (store(own), store(other)) == (NORMAL, FULL)
        assert [path.parent for path in tmp_path.glob("*/*-wal")] == [own.parent]
    assert store(own) == FULL
    assert not list(tmp_path.glob("*/*-wal"))
