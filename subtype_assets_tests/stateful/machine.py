"""Random things that a user, or a disk, does to a lake; and what must hold after each."""

import copy
import json
import os
import random
import re
import shutil
from contextlib import suppress
from unittest import mock

import pytest

from subtype_assets import InputError, Lake
from subtype_assets.store.ledger import Ledger
from subtype_assets_tests.stateful import choices, invariants
from subtype_assets_tests.stateful.world import FORMATS, STYLES, TEXT_FORMATS, World

_QUESTION = re.compile(r"`subtype link (\S+) (\S+) --same-people`")
_NOT_FOR_TREES = ("learners", "ensemble", "seeds", "compare_k", "signature")


class Machine:
    """`log` says what was done, in order. The same seed does the same again."""

    def __init__(self, folder, seed, server):
        self.chance, self.log = random.Random(seed), []
        self.world = World(STYLES[seed % len(STYLES)])
        self.lake, self.scratch = Lake(folder / "lake"), folder / "cold"
        self.releases, self.asked = {}, set()
        self.families = {name: name for name in self.world.cohorts}
        self.removed_in = {}  # the edition of the values in which each person was removed
        self.is_healthy = self.has_cohorts = True
        self.server, self._good = server, None
        self._refresh()

    def step(self):
        """One action, which may come with edits of settings; then a refresh and every check."""
        action = self.chance.choices(list(ACTIONS), list(ACTIONS.values()))[0]
        edits = self.chance.choices(["edit_cohort", "edit_study"], k=self.chance.randrange(3))
        self.do(action, *edits)

    def do(self, *actions):
        """Gives what each says of itself: None if the lake was in no state for it."""
        told = []
        for action in actions:
            self.log.append(action)
            told.append(getattr(self, action)())
            self.log[-1] += f": {told[-1]}"
        self._refresh()
        return told

    def _refresh(self):
        world, lake = self.world, self.lake
        with mock.patch.dict(os.environ, self.server.environment):
            world.write(lake.layout.root, server=self.server)
            while self._answer("\n".join(problems := lake.run(fetch=True, check=False).problems)):
                pass
        self.log += [f"  ! {problem}" for problem in problems]
        assert not [problem for problem in problems if "unexpected" in problem]
        invariants.equals_a_cold_lake(lake, world, self.scratch)
        invariants.no_removed_person_is_in_a_result(lake, world)
        invariants.no_erased_person_is_on_disk(lake, world)
        invariants.no_release_has_changed(lake, self.releases)
        assert not lake.verify().breaks
        self.is_healthy = not problems
        self.has_cohorts = not any(problem.startswith("cohorts/") for problem in problems)
        if problems:  # so that few steps are spent on a study that cannot be built
            world.studies, settings = copy.deepcopy(self._good)
            for cohort in world.cohorts.values():
                cohort.settings = settings[cohort.family]
        else:
            settings = {cohort.family: cohort.settings for cohort in world.cohorts.values()}
            self._good = copy.deepcopy(({"main": world.studies["main"]}, settings))

    def _answer(self, message):
        """Truthfully. No pair of cohorts may be asked about twice."""
        if question := _QUESTION.search(message):
            pair = question.groups()
            assert frozenset(pair) not in self.asked
            self.asked.add(frozenset(pair))
            is_family = len({self.families[name] for name in pair}) == 1
            self.lake.link(*pair, same_people=is_family or not self.world.is_numbered)
            self.log.append(f"  answered for {pair}")
        return bool(question)

    def _cohort(self):
        return self.chance.choice(sorted(self.world.cohorts.items()))

    def _set(self, settings, table, family=""):
        key = self.chance.choice(sorted(table))
        if key in settings and key not in ("seeds", "k", "learners") and self.chance.random() < 0.4:
            return f"no {key}, was {settings.pop(key)}"
        value = json.dumps(self.chance.choice(table[key]))
        settings[key] = json.loads(value.replace("FAMILY", family))
        return f"{key} = {settings[key]}"

    def edit_cohort(self):
        name, cohort = self._cohort()
        return f"{name}: {self._set(cohort.settings, choices.COHORT, cohort.family)}"

    def edit_study(self):
        settings = self.world.studies["main"]
        told = self._set(settings, choices.STUDY)
        for key in choices.NEEDS.keys() & settings.keys():
            settings.setdefault(choices.NEEDS[key], choices.STUDY[choices.NEEDS[key]][0])
        if told.startswith("classes"):
            for key in (*_NOT_FOR_TREES, "preset", "k", "names"):
                settings.pop(key, None)
        elif told.startswith((*_NOT_FOR_TREES, "preset", "no preset", "k =", "names")):
            settings.pop("classes", None)
        if settings.get("preset") == "tree" and told.startswith("preset"):
            for key in _NOT_FOR_TREES:
                settings.pop(key, None)
        elif told.startswith((*_NOT_FOR_TREES, "preset", "no preset")):
            settings.update({"learners": ["kmeans"]} | settings | {"preset": "consensus"})
        return told

    def edit_file(self):
        kind = self.chance.choice(sorted(self.world.editions))
        self.world.editions[kind] = self.chance.randrange(4)
        return kind, self.world.editions[kind]

    def edit_source(self):
        """The values come from a server, from another folder of it, or from the disk again."""
        name, cohort = self._cohort()
        cohort.mirror = self.chance.choice([m for m in (None, "one", "two") if m != cohort.mirror])
        return name, cohort.mirror

    def reformat(self):
        name, cohort = self._cohort()
        kind = self.chance.choice(sorted(FORMATS))
        cohort.formats[kind] = self.chance.choice(FORMATS[kind])
        cohort.is_transposed = self.chance.random() < 0.3
        cohort.people = dict(self.chance.sample(sorted(cohort.people.items()), len(cohort.people)))
        return name, cohort.formats, cohort.is_transposed

    def deliver(self):
        """Some patients come and some go; removed ones come back."""
        name, cohort = self._cohort()
        pool = range(50) if cohort.family == "found" else range(60, 88)
        people = self.chance.sample(pool, len(pool) - 4)
        cohort.people = {self.world.id_of(person, cohort.family): person for person in people}
        return name, sorted(set(pool) - set(people))

    def copy_patient(self):
        """A patient of discovery is in the validation cohort too, under any id."""
        world = self.world
        found, later = (world.cohorts[world.named(family)] for family in ("found", "later"))
        if not self.has_cohorts:
            return None
        known = [p for p in found.people.values() if self._is_recognisable(p)]
        person = self.chance.choice([p for p in known if p in self.removed_in] * 20 + known)
        is_renamed = world.is_numbered or self.chance.random() < 0.5
        if person not in later.people.values():
            later.people[world.style.format(person + 1 + 500 * is_renamed)] = person
        return person, is_renamed

    def _is_recognisable(self, person):
        """An id that the lake never saw, with values that it never saw, is beyond it."""
        edition = self.world.editions["values"]
        return self.removed_in.get(person, edition) == edition

    def rename(self):
        name, cohort = self._cohort()
        new = self.chance.choice(
            [n for n in (cohort.family + end for end in ("", "2", "3")) if n != name]
        )
        self.world.cohorts[new] = self.world.cohorts.pop(name)
        self.families[new] = cohort.family
        self.world.studies.pop("second", None)
        return name, new

    def second_study(self):
        """One that rests on the lake's history, and so has no cold equal."""
        found = self.world.named("found")
        kinds = [
            {"discovery": [f"{found}@1"], "learners": ["kmeans"], "seeds": 1, "k": 2},
            {"discovery": None, "within": "main/A+B", "k": 2},
            *({"discovery": None, "release": name} for name in self.releases),
        ]
        if self.world.studies.pop("second", None) is None:
            self.world.studies["second"] = self.chance.choice(kinds)
        return self.world.studies.get("second")

    def _remove(self, verb, people):
        name, cohort = self._cohort()
        present = set(self.lake.sql(f"select patient from samples where cohort = '{name}'").patient)
        ids = sorted(present & cohort.people.keys())
        shared = {
            p for c in self.world.cohorts.values() if c is not cohort for p in c.people.values()
        }
        if not (ids and self.has_cohorts):
            return None
        patient = self.chance.choice([i for i in ids if cohort.people[i] in shared] * 20 + ids)
        while True:
            try:
                verb(name, patient, "a request")
                break
            except InputError as error:
                if not self._answer(str(error)):
                    raise
        people.add(cohort.people[patient])
        self.removed_in[cohort.people[patient]] = self.world.editions["values"]
        invariants.no_removed_person_is_in_a_result(self.lake, self.world)
        invariants.no_erased_person_is_on_disk(self.lake, self.world)
        return name, patient

    def withdraw(self):
        return self._remove(self.lake.withdraw, self.world.withdrawn)

    def erase(self):
        return self._remove(self.lake.erase, self.world.erased)

    def release(self):
        if self.is_healthy:
            made = self.lake.release("main", "a change")
            self.releases.setdefault(made.name, made.file.read_bytes())
            return made.name
        return None

    def hand_out(self):
        """A bundle with data, in the lake's root; and a replay, if every source could be kept."""
        if not (name := self.release()):
            return None
        self.lake.export_bundle(name, self.lake.layout.root / f"{name}.zip", with_data=True)
        formats = {f for cohort in self.world.cohorts.values() for f in cohort.formats.values()}
        is_kept = not self.world.erased or formats <= {*TEXT_FORMATS, "maf", "folder", "zip"}
        if is_kept and not self.lake.verify().lost:
            assert self.lake.replay(name).is_reproduced
        return name

    def clean(self):
        return self.lake.clean()

    def damage(self):
        """Files are deleted, cut short or have a bit flipped. No query may answer wrongly."""
        layout, queries = self.lake.layout, ("from labels", "from endpoints", "from assignments")
        before = [self.lake.sql(query) for query in queries]
        folders = [layout.objects] * 3 + [layout.sources, layout.reports, layout.releases]
        harmed = []
        for folder in self.chance.choices(folders, k=self.chance.randint(1, 12)):
            if paths := sorted(path for path in folder.glob("*") if path.name != "index.html"):
                harmed.append(self._harm(self.chance.choice(paths)))
        for query, answer in zip(queries, before, strict=True):
            with suppress(InputError):
                assert self.lake.sql(query).equals(answer)
        done = self.lake.repair()
        assert not self.lake.verify().breaks
        lost = [name for name in done.lost if not name.startswith("store/sources/")]
        # Once a source is lost or a patient erased, what was made from it cannot be made again.
        assert not lost or self.world.erased or len(lost) < len(done.lost), done.lost
        for name, content in self.releases.items():
            if f"releases/{name}.json" in lost:
                (layout.releases / f"{name}.json").write_bytes(content)
        return harmed, done.lost

    def _harm(self, path):
        content, harm = bytearray(path.read_bytes()), self.chance.choice(["delete", "cut", "flip"])
        if harm == "delete" or not content:
            path.unlink()
        else:
            at = self.chance.randrange(len(content))
            content[at] ^= 1 << self.chance.randrange(8)
            path.write_bytes(content[:at] if harm == "cut" else content)
        return f"{harm} {path.parent.name}/{path.name[:12]}"

    def break_ledger(self):
        """Nothing is written until the entry is back."""
        layout = self.lake.layout
        last = max(n.number for n in Ledger(layout).listing if n.kind == "commit")
        path = self.chance.choice(sorted(layout.ledger.iterdir())[:last])
        content, told = path.read_bytes(), self._harm(path)
        for verb in (self.lake.clean, self.lake.repair):
            with pytest.raises(InputError, match="Ledger entry"):
                verb()
        path.write_bytes(content)
        return told

    def close(self):
        shutil.rmtree(self.lake.layout.root.parent)


ACTIONS = {
    "edit_cohort": 2,
    "edit_study": 2,
    "edit_file": 5,
    "edit_source": 3,
    "reformat": 3,
    "deliver": 2,
    "copy_patient": 3,
    "rename": 3,
    "second_study": 2,
    "withdraw": 3,
    "erase": 3,
    "release": 2,
    "hand_out": 1,
    "clean": 1,
    "damage": 3,
    "break_ledger": 1,
}
