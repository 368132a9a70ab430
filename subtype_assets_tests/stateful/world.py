"""Simulated people, the cohorts that list them, and the files that a user would have of those.

It is the model against which a lake is judged, and shares no code with the product.
"""

import shutil
import zipfile
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import yaml

PEOPLE, GENES = 90, [f"G{n}" for n in range(60)]
STYLES = ("ZQ-{:04d}-K", "O'ZQ-{:04d}", "{:d}")
TEXT_FORMATS = ("tsv", "csv", "tsv.gz")
FORMATS = {
    "values": (*TEXT_FORMATS, "parquet", "zip"),
    "clinical": (*TEXT_FORMATS, "xlsx"),
    "mutations": ("maf", "folder"),
}


def mark(person):
    """Text in the person's clinical row, which betrays that row under any id."""
    return f"mark{person:03d}x"


@dataclass
class Cohort:
    """`people` gives the person behind each id. A renamed cohort keeps its `family`."""

    family: str
    people: dict[str, int]
    settings: dict = field(default_factory=dict)
    formats: dict = field(default_factory=lambda: {kind: f[0] for kind, f in FORMATS.items()})
    is_transposed: bool = False
    mirror: str | None = None  # the folder on a server from which its values are downloaded


class World:
    """Each kind of file has an edition, and each edition has other values."""

    def __init__(self, style):
        self.style = style
        kinds = "values clinical follow_up mutations samples genes labels sets list lines"
        self.editions = dict.fromkeys(kinds.split(), 0)
        self.cohorts = {
            "found": Cohort("found", {style.format(p + 1): p for p in range(42)}),
            "later": Cohort("later", {self.id_of(p, "later"): p for p in range(60, 84)}),
        }
        self.studies = {"main": {"learners": ["kmeans"], "seeds": 1, "k": 3}}
        self.withdrawn, self.erased = set(), set()

    @property
    def is_numbered(self):
        """Then each cohort counts from 1, and the same id is another person in each."""
        return self.style == STYLES[-1]

    def id_of(self, person, family):
        return self.style.format(person + 1 - 60 * (self.is_numbered and family == "later"))

    def named(self, family):
        return next(name for name, cohort in self.cohorts.items() if cohort.family == family)

    def ids_of(self, people, name):
        return {i for i, person in self.cohorts[name].people.items() if person in people}

    def write(self, root, without=(), server=None):
        """Every file of the user's, less these people. With no `server`, none is downloaded."""
        for folder in ("data", "cohorts", "studies"):
            shutil.rmtree(root / folder, ignore_errors=True)
            (root / folder).mkdir(parents=True)
        for name, cohort in self.cohorts.items():
            people = {i: person for i, person in cohort.people.items() if person not in without}
            settings = self._write_cohort(root / "data", cohort, people)
            if server and cohort.mirror and cohort.formats["values"] in TEXT_FORMATS:
                file = root / "cohorts" / settings["views"]["mrna"].pop("path")
                server.files[f"/{cohort.mirror}/{file.name}"] = file.read_bytes()
                settings["source"] = f"{server.url}/{cohort.mirror}/{file.name}"
            _save_yaml(root / f"cohorts/{name}.yaml", _merged(settings, cohort.settings))
        self._write_aids(root / "data", without)
        cohorts = {"discovery": [self.named("found")], "validation": [self.named("later")]}
        for name, settings in self.studies.items():
            _save_yaml(root / f"studies/{name}.yaml", _merged(cohorts, settings))

    def _random(self, kind):
        return np.random.default_rng([self.editions[kind], len(kind), ord(kind[0])])

    def _write_cohort(self, data, cohort, people):
        ids, rows, stem = list(people), list(people.values()), data / cohort.family
        has_samples = "samples" in cohort.settings
        samples = [f"{i}-T" for i in ids] if has_samples and not self.is_numbered else ids
        centres = np.random.default_rng(0).normal(size=(4, len(GENES)))
        values = 8 + 2 * centres[3] + 1.5 * centres[np.arange(PEOPLE) % 3]
        values += np.random.default_rng(1).normal(0, 0.8, values.shape)
        values = np.abs(values + self._random("values").normal(0, 0.4, values.shape)).round(3)
        matrix = pd.DataFrame(values[rows], pd.Index(samples, name="sample"), GENES)
        matrix = matrix if cohort.is_transposed else matrix.T.rename_axis(index="gene")
        own, clinical = np.random.default_rng(2), self._random("clinical")
        follow_up, technical = self._random("follow_up"), self._random("samples")
        everyone = pd.DataFrame(
            {
                "age": own.integers(40, 85, PEOPLE),
                "sex": own.choice(["F", "M"], PEOPLE),
                "stage": clinical.choice(["IA", "IIB", "III"], PEOPLE),
                "arm": clinical.choice(["old", "new"], PEOPLE),
                "OS Days": follow_up.exponential(900 / (1 + np.arange(PEOPLE) % 3)).round() + 1,
                "OS Status": follow_up.choice(["A", "B"], PEOPLE, p=[0.7, 0.3]),
                "note": [mark(person) for person in range(PEOPLE)],
            }
        )
        table = everyone.iloc[rows].set_axis(pd.Index(ids, name="patient"))
        relapse = table[["OS Days"]].set_axis(["months"], axis=1) / 40
        plates = technical.choice(["one", "two"], PEOPLE)[rows]
        listed = pd.DataFrame({"patient": ids, "plate": plates}, pd.Index(samples, name="sample"))
        lengths = self._random("genes").integers(500, 5000, len(GENES))
        _save(relapse.assign(relapsed=(table["age"] % 3 > 0) * 1), f"{stem}.relapse", "tsv")
        forms = [pd.DataFrame({"visit": v, "QL2": table["age"] * (v + 1) % 100}) for v in (0, 2)]
        _save(pd.concat(forms), f"{stem}.qol", "tsv")
        _save(listed, f"{stem}.samples", "tsv")
        _save(
            pd.DataFrame({"length": lengths}, pd.Index(GENES, name="gene")), data / "genes", "tsv"
        )
        view = {
            "path": _save(matrix, f"{stem}.values", cohort.formats["values"]),
            "scale": "log2",
            "orientation": "samples_in_rows" if cohort.is_transposed else "features_in_rows",
        }
        return {
            "views": {"mrna": view},
            "clinical": {"path": _save(table, f"{stem}.clinical", cohort.formats["clinical"])},
            "recode": {"OS Status": {"A": 1, "B": 0}},
            "endpoints": {"os": {"time": "os_days", "event": "os_status", "unit": "days"}},
            "mutations": {"path": self._write_mutations(stem, cohort, samples, rows)},
        }

    def _write_mutations(self, stem, cohort, samples, rows):
        genes = self._random("mutations").choice(["TP53", "KRAS", "EGFR"], PEOPLE)[rows]
        calls = pd.DataFrame({"Tumor_Sample_Barcode": samples}, pd.Index(genes, name="Hugo_Symbol"))
        calls["Variant_Classification"] = "Missense_Mutation"
        if cohort.formats["mutations"] == "maf":
            return _save(calls, stem, "maf")
        (folder := stem.with_suffix(".mafs")).mkdir()
        for gene, own in calls.groupby(level=0):
            _save(own, folder / gene, "maf")
        return f"../data/{folder.name}"

    def _write_aids(self, data, without):
        """The files that a study may name."""
        people = self.cohorts[self.named("found")].people
        groups = (np.arange(PEOPLE) + (self._random("labels").random(PEOPLE) < 0.1)) % 3
        labels = {i: f"type{groups[p]}" for i, p in people.items() if p not in without}
        _save(pd.Series(labels, name="type").rename_axis("patient"), data / "labels", "csv")
        sets = [self._random("sets").permutation(GENES)[at : at + 20] for at in (0, 20)]
        lines = ["\t".join([f"set{n}", "simulated", *genes]) for n, genes in enumerate(sets)]
        (data / "sets.gmt").write_text("\n".join(lines) + "\n")
        (data / "list.txt").write_text("\n".join(self._random("list").permutation(GENES)[:45]))
        names = pd.Index([f"line{n}" for n in range(40)], name="line")
        values = self._random("lines").normal(8, 1, (len(GENES), 40)).round(3)
        cells = pd.DataFrame(values, pd.Index(GENES, name="gene"), list(names))
        _save(cells, data / "lines", "tsv")
        _save(2 ** cells.iloc[:, :3], data / "cells", "tsv")
        _save(pd.DataFrame({"drug": values[:5].mean(axis=0)}, names), data / "response", "tsv")


def _save(table, stem, kind):
    """Gives the path as a YAML file would write it."""
    path = f"{stem}.{kind}"
    if kind == "parquet":
        table.reset_index().to_parquet(path, index=False)
    elif kind == "xlsx":
        table.to_excel(path)
    elif kind == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(zipfile.ZipInfo("table.tsv"), table.to_csv(sep="\t"))
    else:
        packing = {"method": "gzip", "mtime": 0} if kind.endswith("gz") else None
        table.to_csv(path, sep="," if kind == "csv" else "\t", compression=packing)
    return f"../data/{path.rpartition('/')[2]}"


def _merged(usual, changes):
    """Blocks merge key by key, and None removes a key."""
    if not (isinstance(usual, dict) and isinstance(changes, dict)):
        return changes
    merged = usual | {key: _merged(usual.get(key), value) for key, value in changes.items()}
    return {key: value for key, value in merged.items() if value is not None}


def _save_yaml(path, settings):
    path.write_text(yaml.safe_dump(settings, sort_keys=False))
