"""Verbs for auditors, and for removing a patient."""

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from subtype_assets.api.base import Verbs
from subtype_assets.api.building import Building
from subtype_assets.errors import InputError
from subtype_assets.store import history
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger

if TYPE_CHECKING:
    from subtype_assets.audit.bundles.export import Exported
    from subtype_assets.audit.comparison import Compared
    from subtype_assets.audit.erasure.erase import Erasure
    from subtype_assets.audit.explanation import Explanation
    from subtype_assets.audit.lineage import Lineage
    from subtype_assets.audit.people.withdrawal import Withdrawal
    from subtype_assets.audit.replay import Replay
    from subtype_assets.audit.signatures import Signature
    from subtype_assets.audit.verification import Verification

Progress = Callable[[str], None]


class Auditing(Verbs):
    def verify(
        self,
        path: str | Path | None = None,
        head: str | None = None,
        public_key: str | Path | Sequence[str | Path] = (),
    ) -> "Verification":
        """Rehash this lake, or the lake or bundle at `path`. Its `breaks` are empty if intact.

        Parameters
        ----------
        path
            STUDY@N stands for this lake, in which only that release need be signed.
        head
            A head hash that was kept elsewhere, which the ledger must still contain.
        public_key
            One PEM file or several. Each release must be signed by one of these keys.

        Returns
        -------
        Verification
            What was checked, and the `breaks` that were found.

        Examples
        --------
        >>> lake.verify().breaks
        []
        """
        from subtype_assets.audit import signatures
        from subtype_assets.audit.bundles import bundle
        from subtype_assets.audit.verification import verify, with_signatures

        files = [public_key] if isinstance(public_key, str | Path) else public_key
        keys = list(map(signatures.public_key, files))
        root, releases = Path(path) if path else self.layout.root, None
        if re.fullmatch(r"[^/]+@[0-9]+", str(path)) and not root.exists():
            root, releases = self.layout.root, [str(path)]
            history.find_release(Ledger(self.layout), str(path))
        if bundle.is_bundle(root):
            with bundle.open_bundle(root) as opened:
                found = bundle.with_signer(bundle.verify_bundle(opened, head), opened.root, keys)
                release = bundle.Index.read(opened.root).release
                return with_signatures(found, opened, [release], keys)
        if not any((layout := Layout(root)).ledger.glob("*.json")):
            raise InputError(f"There is no bundle, nor a lake with a ledger, at {root}.")
        return with_signatures(verify(layout, head), layout, releases, keys)

    def sign(self, release: str, private_key: str | Path) -> "Signature":
        """Sign STUDY@N, and the ledger up to now, with an Ed25519 key in a PEM file.

        Parameters
        ----------
        release
            STUDY@N.
        private_key
            The PEM file, as `openssl genpkey -algorithm ed25519` writes it. If it is encrypted, set
            SUBTYPE_KEY_PASSPHRASE.

        Returns
        -------
        Signature
            The key's fingerprint, and the ledger's entry.

        Examples
        --------
        >>> from cryptography.hazmat.primitives import serialization as pem
        >>> from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
        >>> form = pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()
        >>> _ = Path("private.pem").write_bytes(Ed25519PrivateKey.generate().private_bytes(*form))
        >>> lake.sign("demo@1", "private.pem").release
        'demo@1'
        """
        from subtype_assets.audit import signatures

        key = signatures.private_key(private_key)
        history.find_release(Ledger(self.layout), release)
        with self.layout.lock():
            return signatures.sign(Ledger(self.layout), release, key)

    def explain(
        self, study: str, patient: str | None = None, asset: str | None = None
    ) -> "Explanation":
        """The steps from source files to a result of STUDY, or of STUDY@N.

        Parameters
        ----------
        study
            STUDY for its current results, or STUDY@N.
        patient
            Adds their source rows, exclusions, votes and the history of their call.
        asset
            A key, a key within the study, or a table's name such as "hazard_ratios".

        Returns
        -------
        Explanation
            The `steps`, each after its inputs, and the story of the patient if one was named.

        Examples
        --------
        >>> lake.explain("demo@1", asset="hazard_ratios").assets
        ['studies/demo/survival']
        """
        from subtype_assets.audit.explanation import explain

        self._require_folder()
        return explain(Ledger(self.layout), study, patient, asset)

    def export_bundle(
        self,
        release: str,
        out: str | Path | None = None,
        with_data: bool = False,
        sign: str | Path | None = None,
    ) -> "Exported":
        """Write a release as a zip file that an auditor can verify offline.

        Parameters
        ----------
        release
            STUDY@N.
        out
            The file. Default: in the lake's exports/.
        with_data
            Whether to include the patients' data, which `replay` needs.
        sign
            The PEM file of a private key, which signs the bundle as a whole.

        Returns
        -------
        Exported
            The bundle's `file` and `checksum`.

        Examples
        --------
        >>> bundle = lake.export_bundle("demo@1", "demo.zip")
        >>> lake.verify(bundle.file).breaks
        []
        """
        from subtype_assets.audit.bundles.export import export

        self._require_folder()
        return export(self.layout, release, Path(out) if out else None, with_data, sign)

    def replay(self, release: str | Path, progress: Progress = lambda step: None) -> "Replay":
        """Build a release again in an empty lake, and compare.

        Parameters
        ----------
        release
            STUDY@N, or the path of a bundle with data.
        progress
            Called with the key of each asset as work on it begins.

        Returns
        -------
        Replay
            A verdict on each artefact, and how the software differs.

        Examples
        --------
        >>> lake.replay("demo@1").is_reproduced
        True
        """
        from subtype_assets.audit.bundles import bundle

        if not bundle.is_bundle(path := Path(release)):
            if path.suffix.lower() == ".zip":
                raise InputError(f"{path}: no such file. Check the path.")
            history.find_release(Ledger(self.layout), str(release))
            return _replay(self.layout, str(release), self.verify(), None, progress)
        with bundle.open_bundle(path) as unpacked:
            index = bundle.Index.read(unpacked.root)
            if not index.with_data:
                raise InputError("This bundle holds no data. Ask for one exported --with-data.")
            found = bundle.verify_bundle(unpacked, None)
            return _replay(
                unpacked, index.release, found, unpacked.root / bundle.WITHDRAWN, progress
            )

    def withdraw(self, cohort: str, patient: str, reason: str) -> "Withdrawal":
        """Keep a patient out of every future result. Past results and releases stay as they are.

        Parameters
        ----------
        cohort, patient
            The cohort's name, and the patient's id in it.
        reason
            Recorded in the ledger for good: a request's reference, and no patient's name.

        Returns
        -------
        Withdrawal
            The `cohorts` that hold the patient, and the `studies` to run again.

        Examples
        --------
        >>> lake.withdraw("simulated", "patient07", reason="request 12").studies
        ['demo']
        """
        from subtype_assets.audit.people.withdrawal import withdraw

        self._require_definitions()
        return withdraw(self.layout, cohort, patient, _required(reason))

    def erase(self, cohort: str, patient: str, reason: str, dry_run: bool = False) -> "Erasure":
        """Purge a patient from all that the lake wrote. This cannot be undone.

        Parameters
        ----------
        cohort, patient
            The cohort's name, and the patient's id in it.
        reason
            Recorded in the ledger for good: a request's reference, and no patient's name.
        dry_run
            Only say what would be destroyed.

        Returns
        -------
        Erasure
            What is destroyed, and what `remains`, such as your `own_files`.

        Examples
        --------
        >>> lake.erase("simulated", "patient07", reason="request 12", dry_run=True).releases
        ['demo@1']
        """
        from subtype_assets.audit.erasure.erase import erase

        self._require_definitions()
        done = erase(self.layout, cohort, patient, _required(reason), dry_run)
        if not (dry_run or self._prune_erased()):
            done.remains.append(
                "A run is at work, so Dagster's history still has the figures. The next `subtype "
                "run` or `subtype clean` takes them out."
            )
        home = os.environ.get("DAGSTER_HOME")
        if home and Path(home).resolve() != self.layout.dagster:
            done.remains.append(f"The Dagster instance at {home} has the figures of its runs.")
        return done

    def link(self, cohort: str, other: str, same_people: bool, reason: str | None = None) -> int:
        """Say whether one id means one person in two cohorts, and so whether removals pass on.

        Parameters
        ----------
        cohort, other
            The two cohorts' names.
        same_people
            Whether an id that both use is the same person.
        reason
            Recorded in the ledger.

        Returns
        -------
        int
            The number of the ledger's entry.

        Examples
        --------
        >>> added = lake.add("repeat", "mrna.csv", scale="log2")
        >>> entry = lake.link("simulated", "repeat", same_people=True)
        """
        from subtype_assets.audit.linking import link
        from subtype_assets.steps.graph.catalogue import definitions_in

        self._require_definitions()
        defined = list(definitions_in(self.layout.cohorts))
        return link(self.layout, (cohort, other), same_people, reason, defined)


def _required(reason: str) -> str:
    if not (reason and reason.strip()):
        raise InputError("Say why, with --reason: a request's reference, and no patient's name.")
    return reason


def _replay(
    layout: Layout, release: str, found: "Verification", listed: Path | None, progress: Progress
) -> "Replay":
    """`listed` is a bundle's file of withdrawn patients; a lake knows them by its key."""
    from subtype_assets.audit import comparison, replay
    from subtype_assets.audit.lineage import Lineage, renamed

    if found.breaks:
        raise InputError(f"It fails verification, so it is not replayed. {found.breaks[0]}")
    ledger = Ledger(layout)
    lineage = Lineage.named(ledger, release)
    for member in lineage.chain:
        replay.require_replayable(ledger, member)
    withdrawn = (
        json.loads(listed.read_bytes()) if listed else replay.withdrawn_patients(ledger, lineage)
    )
    compared, changes = [], []
    for member in lineage.chain:
        start = "" if member is lineage else f"{member.name}/"
        gone = {c: ids for c in replay.cohorts_read(member) if (ids := withdrawn.get(start + c))}
        verdicts, software = _rebuild(layout, member, gone, progress)
        compared += [replace(v, asset=renamed(lineage, member, v.asset)) for v in verdicts]
        changes += [change for change in software if change not in changes]
    return replay.Replay(release, compared, comparison.RELATIVE, comparison.ABSOLUTE, changes)


def _rebuild(
    layout: Layout, released: "Lineage", withdrawn: dict[str, list[str]], progress: Progress
) -> "tuple[list[Compared], list[str]]":
    """One release in an empty lake: each artefact's verdict, and how the software differs."""
    from tempfile import TemporaryDirectory

    from dagster import DagsterInstance

    from subtype_assets.audit import comparison, replay
    from subtype_assets.audit.lineage import Lineage
    from subtype_assets.audit.people.withdrawal import withdraw_as_before
    from subtype_assets.steps.graph.cohort import KEPT_FILES
    from subtype_assets.store.objects import Objects

    with TemporaryDirectory(prefix="subtype-replay-") as root:
        scratch = Building(root)
        if released.validated:
            replay.carry_over(layout, released.validated, scratch.layout)
        withdraw_as_before(scratch.layout, withdrawn)
        setting = KEPT_FILES.set(replay.lay_out(layout, released, scratch.layout))
        try:
            scratch.run(*released.scopes, progress=progress, instance=DagsterInstance.ephemeral())
        finally:
            KEPT_FILES.reset(setting)
        rebuilt = Lineage.named(Ledger(scratch.layout), released.study.name)
        compared = comparison.compare(
            comparison.Side(released, Objects(layout)),
            comparison.Side(rebuilt, Objects(scratch.layout)),
        )
    return compared, replay.software_changes(released, rebuilt)
