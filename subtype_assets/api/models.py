"""Verbs that lock a study's model, and apply a locked one."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from subtype_assets.api.base import Verbs
from subtype_assets.errors import InputError
from subtype_assets.store import history
from subtype_assets.store.files import publish, sync_folder
from subtype_assets.store.ledger import Entry, Ledger
from subtype_assets.store.releases import locate_release, seal, unseal

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Release:
    """A locked model. `is_new` is false if the study's last release already holds these results."""

    name: str
    file: Path
    checksum: str
    is_new: bool


class Models(Verbs):
    def release(self, study: str, reason: str | None = None) -> Release:
        """Lock an up-to-date study's model as STUDY@N. Changing the model needs a `reason`."""
        from importlib.metadata import version

        from subtype_assets.steps.transfer.release import gather_release, require_anonymous
        from subtype_assets.store.objects import Objects

        self._require_definitions()
        with self.layout.lock():
            self._require_current(study)
            ledger = Ledger(self.layout)
            manifest = history.current(ledger, f"studies/{study}")
            content, model = gather_release(manifest, Objects(self.layout))
            require_anonymous(manifest, Objects(self.layout))
            named = (name.partition("@") for name in ledger.subjects("release"))
            latest = max((int(number) for own, _, number in named if own == study), default=0)
            if last := ledger.latest("release", f"{study}@{latest}"):
                if (last["model"], last["run"]) == (model, manifest.run):
                    locate_release(self.layout, ledger, last["subject"])
                    return self._described(last, is_new=False)
                if last["model"] != model and not (reason and reason.strip()):
                    raise InputError(f"This replaces {last['subject']}. Say why, with --reason.")
            ledger.require_intact()
            for number in count(latest + 1):  # past any file that this ledger does not know
                name = f"{study}@{number}"
                sealed = seal({"name": name, "product": version("subtype-assets")} | content)
                path = self.layout.releases / f"{name}.json"
                if not path.exists() or path.read_bytes() == sealed:
                    break
            publish(path, sealed)
            sync_folder(path.parent)
            entry = ledger.append(
                "release",
                name,
                study=study,
                run=manifest.run,
                file=path.relative_to(self.layout.root).as_posix(),
                checksum=hashlib.sha256(sealed).hexdigest(),
                model=model,
                reason=reason,
            )
        return self._described(entry, is_new=True)

    def classify(
        self,
        release: str | Path,
        files: str | Path | list[str] | Mapping[str, str | Path],
        like: str | None = None,
        published: str | None = None,
    ) -> "pd.DataFrame":
        """Each sample's subtype, confidence and coverage, or the reason why it gets no call.

        Parameters
        ----------
        release
            STUDY@N, or the path of a release's file, which needs no lake.
        files
            A file like discovery's, or a list or folder with a file for each sample. For a model of
            several views, one by name for each that was measured.
        like
            The cohort that the file was measured like, if not discovery.
        published
            One of the study's frozen published classifiers, to apply in place of its own model.
        """
        from subtype_assets.steps.transfer.classify import classify

        path = Path(release)
        if not path.is_file():
            path = locate_release(self.layout, Ledger(self.layout), str(release))[1]
        if not isinstance(files, list):
            return classify(unseal(path), files, like, published)
        from subtype_assets.api.staging import gather

        with TemporaryDirectory() as scratch:
            gathered = gather([Path(file).absolute() for file in files], Path(scratch))
            if len(gathered) < len(files):
                raise InputError(
                    "Give one FILE, or VIEW=FILE for each of the model's views. Several files are "
                    "read together only if each exists and holds one sample's expression."
                )
            return classify(unseal(path), next(iter(gathered.values())), like, published)

    def _require_current(self, study: str) -> None:
        from subtype_assets.runtime.survey import survey

        found = survey(self.layout, [study])
        stale, problems = found.stale, [*found.graph.problems.values(), *found.failures.values()]
        if problems:
            raise InputError(f'"{study}" cannot be released while it fails. {problems[0]}')
        if stale:
            raise InputError(
                f'"{study}" is out of date ({stale[0].asset}: {stale[0].reason}). '
                f"Run `subtype run {study}` first."
            )

    def _described(self, entry: Entry, is_new: bool) -> Release:
        return Release(
            entry["subject"], self.layout.root / entry["file"], entry["checksum"], is_new
        )
