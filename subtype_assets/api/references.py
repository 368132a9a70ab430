"""The verb that installs named gene sets, and lists them."""

from pathlib import Path
from typing import TYPE_CHECKING

from subtype_assets.api.base import Verbs
from subtype_assets.errors import InputError, suggest

if TYPE_CHECKING:
    import pandas as pd


class References(Verbs):
    def references(self, *names: str, source: str | Path | None = None) -> "pd.DataFrame":
        """Install these named gene sets, and list all that a study can name.

        Parameters
        ----------
        names
            Collections, such as "hallmark". With none and no `source`, nothing is installed.
        source
            A GMT file to install under the one name; or a folder in which each name's file is
            called as MSigDB calls it, in any release. Default: download those that are missing.

        Returns
        -------
        DataFrame
            A row for each collection: name, the `installed` file, sha256, licence and url.

        Examples
        --------
        >>> "hallmark" in lake.references()["name"].tolist()
        True
        """
        import pandas as pd

        from subtype_assets.ingest.remote.delivery import without_secrets
        from subtype_assets.runtime.references import fetch_reference, install_reference
        from subtype_assets.specs.references import COLLECTIONS, LICENCE
        from subtype_assets.steps.graph.references import installed, pin_of
        from subtype_assets.store.ledger import Ledger

        for name in set(names) - COLLECTIONS.keys():
            raise InputError(f'There are no gene sets "{name}". {suggest(name, COLLECTIONS)}')
        if source:
            for name, path in _files(names, Path(source).expanduser()).items():
                install_reference(self.layout, name, path)
        for name in names:
            fetch_reference(self.layout, name)
        ledger, rows = Ledger(self.layout), []
        for name, collection in COLLECTIONS.items():
            pin = installed(ledger, name) and pin_of(ledger, name)
            held = [pin["file"], pin["checksums"]] if pin else [None, None]
            rows.append([name, *held, LICENCE, without_secrets(collection.url)])
        return pd.DataFrame(rows, columns=["name", "installed", "sha256", "licence", "url"])


def _files(names: tuple[str, ...], source: Path) -> dict[str, Path]:
    from subtype_assets.specs.references import COLLECTIONS

    if not source.exists():
        raise InputError(f'The file "{source}" does not exist. Check the path.')
    if source.is_file() and len(names) == 1:
        return {names[0]: source}
    offered = sorted(source.iterdir()) if source.is_dir() else [source]
    found = {
        name: [path for path in offered if path.match(f"{COLLECTIONS[name].stem}.v*.gmt*")]
        for name in names or COLLECTIONS
    }
    asked = found if names else {name: paths for name, paths in found.items() if paths}
    for name, paths in (asked or found).items():
        if len(paths) != 1:
            raise InputError(
                f"{source} has {len(paths)} files named like {COLLECTIONS[name].file}. Give one "
                f"name and its file: `subtype references {name} --from FILE`."
            )
    return {name: paths[0] for name, paths in asked.items()}
