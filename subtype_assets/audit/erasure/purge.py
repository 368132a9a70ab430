"""An erasure's second half: deleting what it replaced. Every run looks here, so it stays light."""

import json
import shutil

from subtype_assets.audit.erasure.changes import Changes
from subtype_assets.audit.people.removals import unfinished_erasures
from subtype_assets.store.clean import remove_unneeded
from subtype_assets.store.files import publish, sync_folder
from subtype_assets.store.layout import Layout
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.sources import supersede

STAGING = "erasing"
CHANGES = "changes.json"
UNPRUNED = "unpruned"  # in Dagster's folder, while its history has figures that were erased


def finish_erasures(layout: Layout) -> None:
    """Complete an erasure that was killed. It takes the lock only if there is one."""
    if (layout.store / STAGING).exists():
        with layout.lock():
            finish(layout, Ledger(layout))


def finish(layout: Layout, ledger: Ledger) -> None:
    """Delete what recorded erasures have replaced, and drop an unrecorded one. Needs the lock."""
    staging = layout.store / STAGING
    for entry in unfinished_erasures(ledger):
        for checksum, copy in entry["sources"].items():
            supersede(layout, checksum, copy)
        remove_unneeded(layout, ledger)
        if (staging / CHANGES).exists():
            paths = json.loads((staging / CHANGES).read_bytes()).items()
            Changes({layout.root / p: copy and layout.root / copy for p, copy in paths}).apply()
        if entry["objects"] and layout.dagster.is_dir():
            publish(layout.dagster / UNPRUNED, b"")
        for folder in (layout.objects, layout.sources, layout.details):
            sync_folder(folder)
        ledger.append("purge", str(entry["number"]))
    if staging.exists():
        shutil.rmtree(staging)
