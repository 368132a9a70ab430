"""Every alteration is caught, and nothing else is called one."""

import hashlib
import json
import random
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from subtype_assets import InputError, Lake
from subtype_assets.store.ledger import Ledger
from subtype_assets.store.records import canonical, digest
from subtype_assets.store.releases import seal, unseal
from subtype_assets_tests.lakes import build_one, edit, subtype


def entries(lake):
    return sorted(lake.layout.ledger.iterdir())


def flip(path, rng):
    content = bytearray(path.read_bytes())
    content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
    return {path: bytes(content)}


def rehashed(path, **changes):
    entry = json.loads(path.read_bytes()) | changes
    del entry["hash"]
    return canonical(entry | {"hash": digest(entry)}) + b"\n"


def reorder(lake, rng):
    first, second = rng.sample(entries(lake), 2)
    renamed = (a.with_name(b.name[:8] + a.name[8:]) for a, b in ((first, second), (second, first)))
    contents = first.read_bytes(), second.read_bytes()
    return {first: None, second: None} | dict(zip(renamed, contents, strict=True))


def remove_and_close_up(lake, rng):
    paths = entries(lake)
    later = paths[rng.randrange(len(paths) - 1) :]
    moved = {b.with_name(a.name[:8] + b.name[8:]): b.read_bytes() for a, b in pairwise(later)}
    return dict.fromkeys(later) | moved


def swap_release(lake, rng):
    path = lake.layout.releases / "small@1.json"
    return {path: seal(unseal(path) | {"noun": f"group {rng.random()}"})}


def pick(folder, rng):
    return rng.choice(sorted(folder.iterdir()))


ALTERATIONS = {
    "object flipped": lambda lake, rng: flip(pick(lake.layout.objects, rng), rng),
    "source flipped": lambda lake, rng: flip(pick(lake.layout.sources, rng), rng),
    "object removed": lambda lake, rng: {pick(lake.layout.objects, rng): None},
    "entry flipped": lambda lake, rng: flip(pick(lake.layout.ledger, rng), rng),
    "entry edited and rehashed": lambda lake, rng: {
        (path := pick(lake.layout.ledger, rng)): rehashed(path, operator="mallory")
    },
    "details flipped": lambda lake, rng: flip(pick(lake.layout.details, rng), rng),
    "details removed": lambda lake, rng: {pick(lake.layout.details, rng): None},
    "entry removed": lambda lake, rng: {pick(lake.layout.ledger, rng): None},
    "entry removed and the gap closed": remove_and_close_up,
    "entries reordered": reorder,
    "release swapped": swap_release,
    "truncated": lambda lake, rng: dict.fromkeys(entries(lake)[-rng.randint(1, 30) :]),
}


def put(files):
    """Write or delete files; give what undoes that."""
    before = {path: path.read_bytes() if path.exists() else None for path in files}
    for path, content in files.items():
        path.unlink(missing_ok=True) if content is None else path.write_bytes(content)
    return before


def test_each_of_240_seeded_alterations_is_caught(lake):
    head, caught = lake.verify().head, Counter()
    for seed in range(240):
        kind = list(ALTERATIONS)[seed % len(ALTERATIONS)]
        before = put(ALTERATIONS[kind](lake, random.Random(seed)))
        caught[kind] += bool(lake.verify(head=head).breaks)
        put(before)
    assert caught == dict.fromkeys(ALTERATIONS, 20)
    assert not lake.verify(head=head).breaks


def test_the_command_names_the_first_break(lake):
    done = subtype(lake, "audit", "verify")
    assert done.returncode == 0 and Ledger(lake.layout).head_hash in done.stdout
    put({path: rehashed(path, operator="mallory") for path in entries(lake)[4:12:7]})
    done = subtype(lake, "audit", "verify")
    assert done.returncode == 1 and done.stderr.startswith("Error: Ledger entry 6 ")


def test_an_edited_report_is_a_break(lake):
    report = lake.layout.reports / "small.html"
    report.write_text(report.read_text().replace("subtypes", "sub-types"))
    assert lake.verify().breaks[0].startswith("reports/small.html differs")


def test_an_entry_can_be_checked_without_the_product(released):
    for path in entries(released):
        content = path.read_bytes().rstrip(b"\n")
        stated = json.loads(content)["hash"]
        rest = content.replace(f'"hash":"{stated}",'.encode(), b"")
        assert hashlib.sha256(rest).hexdigest() == stated


def test_cleaning_and_later_entries_leave_an_older_head_valid(lake):
    head = lake.verify().head
    edit(lake, "studies/small.yaml", seed=5, k=3)
    build_one(lake, "studies/small/base_partitions/kmeans")
    assert not lake.verify().breaks
    assert lake.clean()[0] > 0
    found = lake.verify(head=head)
    assert not found.breaks and found.head != head


def test_a_forged_cleaning_excuses_no_committed_file(lake):
    labels = Ledger(lake.layout).head("studies/small").tables["labels"][0].hash
    Ledger(lake.layout).append("clean", "lake", removed=[f"{labels}.parquet"])
    (lake.layout.objects / f"{labels}.parquet").unlink()
    assert "is missing" in lake.verify().breaks[0]


def test_writers_take_turns(tmp_path):
    lake = Lake(tmp_path)

    def append(number):
        with lake.layout.lock():
            Ledger(lake.layout).append("note", str(number), sizes={10: 1, 2: float("nan")})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, range(12)))
    found = lake.verify()
    assert (found.entries, found.breaks) == (12, [])


def test_a_lake_without_its_ledger_is_not_called_intact(lake):
    with pytest.raises(InputError, match="64 hexadecimal"):
        lake.verify(head="abc")
    shutil.rmtree(lake.layout.ledger)
    with pytest.raises(InputError, match="nor a lake with a ledger"):
        lake.verify()
