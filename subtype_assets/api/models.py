"""Verbs that lock a study's model and plan, and apply a locked one."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from subtype_assets.api.base import Verbs
from subtype_assets.errors import InputError
from subtype_assets.store import history
from subtype_assets.store.files import publish, sync_folder
from subtype_assets.store.ledger import Entry, Ledger
from subtype_assets.store.records import digest
from subtype_assets.store.releases import locate_release, seal, unseal

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Release:
    """A locked model and plan.

    Attributes
    ----------
    is_new
        False if the study's last release already holds these results.
    deviations
        How its plan departs from the one that was locked before.
    unblinded
        The validation cohorts that a lock of the plan left unread, but whose outcomes the lake had
        loaded before.
    """

    name: str
    file: Path
    checksum: str
    is_new: bool
    deviations: list[str] = field(default_factory=list)
    unblinded: list[str] = field(default_factory=list)


class Models(Verbs):
    def release(
        self,
        study: str,
        reason: str | None = None,
        plan: bool = False,
        progress: Callable[[str], None] = lambda step: None,
    ) -> Release:
        """Lock an up-to-date study's model and analysis plan as STUDY@N.

        Parameters
        ----------
        study
            The study's name.
        reason
            Needed if the model or the plan differs from the one that was locked before.
        plan
            Whether to lock them before the validation cohorts are read. The study is built without
            those first, and their files need not exist.
        progress
            Called with the key of each asset as work on it begins.

        Returns
        -------
        Release
            Its `name` and `file`. If the last release holds these results, it is that one.

        Examples
        --------
        >>> release = lake.release("demo")
        >>> release.name, release.is_new
        ('demo@1', False)
        """
        from importlib.metadata import version

        from subtype_assets.api.refresh import Request, refresh
        from subtype_assets.audit.plans.deviations import deviations, locks_of
        from subtype_assets.audit.plans.plan import Plan
        from subtype_assets.audit.plans.prespecification import first_outcomes
        from subtype_assets.steps.transfer.release import gather_release, require_anonymous
        from subtype_assets.store.objects import Objects

        self._require_definitions()
        if plan:
            request = Request([f"studies/{study}"], reason=reason, plan_only=True)
            for problem in refresh(self.layout, request, progress).problems:
                raise InputError(f'"{study}" cannot be released while it fails. {problem}')
        with self.layout.lock():
            self._require_current(study, plan)
            ledger = Ledger(self.layout)
            manifest = history.current(ledger, f"studies/{study}")
            content, model = gather_release(manifest, Objects(self.layout))
            require_anonymous(manifest, Objects(self.layout))
            named = (name.partition("@") for name in ledger.subjects("release"))
            latest = max((int(number) for own, _, number in named if own == study), default=0)
            last = ledger.latest("release", f"{study}@{latest}")
            if last and (last["model"], last["run"]) == (model, manifest.run):
                locate_release(self.layout, ledger, last["subject"])
                return self._described(last, is_new=False)
            planned = Plan.of(manifest, self.layout)
            locks = locks_of(planned, history.releases(ledger))
            found = deviations(self.layout, planned, locks, ledger.history(manifest.scope))
            departures = [deviation.text for deviation in found if not deviation.released_in]
            if not (reason and reason.strip()):
                if departures:
                    raise InputError(
                        f"This departs from the plan locked in {locks[-1].name}: "
                        f"{'; '.join(departures)}. Say why, with --reason."
                    )
                if last and last["model"] != model:
                    self._require_same_calls(ledger, last["subject"], content)
            content["plan"] = Plan.of(manifest).to_json()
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
                plan=digest(content["plan"]),
                reason=reason,
            )
        unread = planned.cohorts.keys() - planned.versions.keys()
        unblinded = [cohort for cohort in sorted(unread) if first_outcomes(ledger, cohort)]
        return replace(self._described(entry, True), deviations=departures, unblinded=unblinded)

    def classify(
        self,
        release: str | Path,
        files: str | Path | list[str] | Mapping[str, str | Path],
        like: str | None = None,
        published: str | None = None,
    ) -> "pd.DataFrame":
        """Assign patients to the subtypes of a release.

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

        Returns
        -------
        DataFrame
            Each sample's subtype, confidence and coverage, or the reason why it gets no call.

        Examples
        --------
        >>> expression.iloc[[0, -1]].to_csv("new_patients.csv")
        >>> lake.classify("demo@1", "new_patients.csv")["subtype"].tolist()
        ['A', 'B']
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

    def _require_same_calls(self, ledger: Ledger, last: str, content: dict[str, Any]) -> None:
        from subtype_assets.steps.transfer.release import keeps_calls

        if not keeps_calls(unseal(locate_release(self.layout, ledger, last)[1]), content):
            raise InputError(f"This replaces {last}. Say why, with --reason.")

    def _require_current(self, study: str, plan_only: bool) -> None:
        from subtype_assets.runtime.staleness import find_stale

        found = find_stale(self.layout, [study], plan_only=plan_only)
        stale, problems = found.stale, [*found.graph.problems.values(), *found.failures.values()]
        if problems:
            raise InputError(f'"{study}" cannot be released while it fails. {problems[0]}')
        if stale:
            raise InputError(
                f'"{study}" is out of date ({stale[0].asset}: {stale[0].reason}). '
                f"Run `subtype run {study}` first; or add --plan, to lock it before its validation "
                "cohorts are read."
            )

    def _described(self, entry: Entry, is_new: bool) -> Release:
        return Release(
            entry["subject"], self.layout.root / entry["file"], entry["checksum"], is_new
        )
