"""Simulated cohorts in layouts mixed at random, added by a user who answers questions truthfully.

python -m subtype_assets_tests.ingest.layouts 2000 [FIRST]
"""

import csv
import io
import random
import sys
import tempfile
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from subtype_assets.errors import InputError, Question
from subtype_assets.ingest.inspect.cohort import infer_cohort
from subtype_assets.ingest.inspect.draft import Options
from subtype_assets.ingest.samples import choose_samples
from subtype_assets_tests.ingest.reading import Cohort

GENES = [
    "TP53",
    "EGFR",
    "KRAS",
    "MYC",
    "OS9",
    "EFS",
    "AGER",
    "STAT1",
    "DST",
    "NANOG",
    "SOX2",
    "CD4",
]
DAYS = {"days": 1, "weeks": 7, "months": 30.4375, "years": 365.25}
TIMES = [
    *(("os_{}", "OS_{}", "OS ({})", "Overall Survival ({})", "survival_{}", "followup_{}") * 2),
    *("Follow-up time ({})", "time_{}", "{} of follow up", "SurvivalTime{}", "OS.time", "futime"),
]
# A heading, the value of the dead, and that of the living.
PLAIN_STATUSES = [
    *((name, "1", "0") for name in ("os_event", "OS_STATUS", "status", "event", "death", "fustat")),
    *((name, "Dead", "Alive") for name in ("vital_status", "Status", "Vital Status")),
    ("OS_STATUS", "1:DECEASED", "0:LIVING"),
    ("OS_STATUS", "0:DECEASED", "1:LIVING"),
    ("os_status", "DOD", "NED"),
    ("Died", "Yes", "No"),
    ("deceased", "TRUE", "FALSE"),
    ("alive", "0", "1"),
    ("Alive", "N", "Y"),
    ("OS.CNSR", "0", "1"),
    ("Status (1=dead, 0=censored)", "1", "0"),
    ("Status (1=alive, 2=dead)", "2", "1"),
    ("Censor (alive=1; dead=0)", "0", "1"),
]
OPEN_STATUSES = [
    *((name, *c) for name in ("censor", "os_censored", "vital_status") for c in ("10", "01")),
    *(("overall_survival", *codes) for codes in ("10", "01")),
    *((name, *codes) for name in ("status", "os_status") for codes in ("21", "12")),
    ("os_status", "D", "A"),
]
DATES = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%Y%m%d",
    "%d%b%Y",
    "%b %d, %Y",
    "%d-%b-%y",
]
IDS = ["PT{:03}", "P-{}", "{}", "10{:02}", "TCGA-AB-{:04}", "case_{}"]


class Draw:
    """One cohort's files in `folder`, with the true values and the true answers."""

    def __init__(self, seed, folder):
        self.rng, self.folder, self.answers = random.Random(seed), folder, {}
        rng, n = self.rng, self.rng.randint(12, 50)
        form = rng.choice(IDS)
        self.ids = [form.format(number) for number in rng.sample(range(1, n + 1), n)]
        lives = [(rng.expovariate(1 / 1500), rng.uniform(300, 3600)) for _ in range(n)]
        self.days = [int(min(pair)) + 5 for pair in lives]
        self.dead = [True, False] + [death < end for death, end in lives[2:]]
        if rng.random() < 0.2:  # The times say nothing of the status.
            rng.shuffle(self.dead)
        self.ages = [rng.randint(30, 85) for _ in range(n)]
        self.values = np.random.default_rng(seed).integers(0, 9000, (n, len(GENES))).astype(float)
        if rng.random() < 0.5:
            self.values = np.log2(self.values + 1).round(2)
        self.normals = set(self.ids[-3:]) if rng.random() < 0.15 else set()
        self.files = [self.save("expr", self.matrix()), self.save("clinical", self.clinical())]
        rng.shuffle(self.files)

    def clinical(self):
        rng, n = self.rng, len(self.ids)
        columns = {rng.choice(["age", "Age", "AGE"]): self.ages, **self.times(), **self.status()}
        extras = {
            "site": rng.choices(["Zürich", "Besançon, Doubs", "Leeds"], k=n),
            "Year": rng.choices(range(2010, 2020), k=n),
            "day": rng.choices(range(1, 29), k=n),
            "smoking_status": rng.choices([0, 1], k=n),
            "ECOG": rng.choices([0, 1, 2, "NA"], k=n),
            "weight": [round(rng.uniform(50, 99), 1) for _ in range(n)],
            "cause_of_death": [rng.choice(["cancer", "stroke"]) if d else "" for d in self.dead],
            "pam50": rng.choices(["LumA", "Basal", "Normal"], k=n),
        }
        columns |= dict(rng.sample(list(extras.items()), rng.randint(0, 5)))
        if self.normals:
            normal = rng.choice(["normal", "Adjacent normal", "benign", "Non-tumor liver"])
            kinds = [normal if i in self.normals else "tumor" for i in self.ids]
            columns[rng.choice(["tissue", "sample_type", "Source Name"])] = kinds
        key = rng.choice(["patient", "Patient ID", "id", "study_no", "Subject", "record_id"])
        self.answers["id"] = key
        rest = rng.sample(list(columns.items()), len(columns))
        table = pd.DataFrame(dict([(key, self.ids), *rest]), dtype=object)
        if key == "record_id":
            visits = [table.iloc[:, :3], table.drop(columns=table.columns[1:3])]
            table = pd.concat(v.assign(redcap_event_name=f"v{k}") for k, v in enumerate(visits))
        elif rng.random() < 0.25:
            table.insert(0, rng.choice(["", "X", "No."]), range(1, n + 1))
        return [list(table), *table.astype(object).where(table.notna(), "").values.tolist()]

    def times(self):
        rng, kind = self.rng, self.rng.random()
        if kind < 0.2:
            form = rng.choice(DATES)
            self.answers["dates"] = "month_first" if form.startswith("%m") else "day_first"
            starts = [date(2005, 1, 1) + timedelta(rng.randrange(3000)) for _ in self.ids]
            ends = [
                (s + timedelta(d)).strftime(form) for s, d in zip(starts, self.days, strict=True)
            ]
            start = rng.choice(["date_of_diagnosis", "Surgery date", "RANDDT"])
            first = {start: [day.strftime(form) for day in starts]}
            if rng.random() < 0.5:
                return first | {rng.choice(["Last contact", "date_of_last_follow_up"]): ends}
            return first | self.split(ends, "date_of_death", "last_followup_date")
        if kind < 0.35:
            return self.split(self.days, "days_to_death", "days_to_last_followup")
        unit = self.answers["unit"] = rng.choice(["days", "days", "months", "months", *DAYS])
        times = self.days if unit == "days" else [round(d / DAYS[unit], 4) for d in self.days]
        return {rng.choice(TIMES).format(rng.choice([unit, unit.title()])): times}

    def split(self, times, death, contact):
        pairs = list(zip(times, self.dead, strict=True))
        return {
            death: [time if is_dead else "NA" for time, is_dead in pairs],
            contact: ["" if is_dead else time for time, is_dead in pairs],
        }

    def status(self):
        name, dead, alive = self.rng.choice(
            OPEN_STATUSES if self.rng.random() < 0.12 else PLAIN_STATUSES
        )
        self.answers["event"] = dead
        return {name: [dead if is_dead else alive for is_dead in self.dead]}

    def matrix(self):
        rng, kind = self.rng, self.rng.random()
        order = rng.sample(range(len(self.ids)), len(self.ids))
        names = [self.ids[n] for n in order]
        if rng.random() < 0.15:  # as R's read.table leaves them
            names = ["X" * name[0].isdigit() + name.replace("-", ".") for name in names]
        elif rng.random() < 0.1 and not names[0].startswith("TCGA"):
            names = [f"bam/{name}.sorted.bam" for name in names]
        rows = [[int(v) if v % 1 == 0 else v for v in self.values[n].tolist()] for n in order]
        if kind < 0.2:
            extra = (
                {"futime": self.days, "fustat": list(map(int, self.dead))} if kind < 0.05 else {}
            )
            lines = zip(names, rows, order, strict=True)
            body = [[name, *(v[n] for v in extra.values()), *row] for name, row, n in lines]
            return [[rng.choice(["sample", "id", ""]), *extra, *GENES], *body]
        columns = [[name, *row] for name, row in zip(names, rows, strict=True)]
        first = [rng.choice(["gene", "Gene Symbol", "", "ID_REF"]), *GENES]
        if kind < 0.3:
            chances = ["Detection Pval", *(round(rng.random(), 2) for _ in GENES)]
            columns = [column for signal in columns for column in (signal, chances)]
        elif kind < 0.4:
            columns = [[name, "normalized_count", *values] for name, *values in columns]
            first = ["Hybridization REF", "gene_id", *GENES]
        else:
            annotation = [
                ["Length", *rng.choices(range(500, 9000), k=len(GENES))],
                ["description", *(f"{gene}, a protein" for gene in GENES)],
                ["Entrez_Gene_Id", *range(7000, 7000 + len(GENES))],
                ["family", *rng.choices(["kinase", "factor"], k=len(GENES))],
            ]
            chosen = rng.sample(annotation, rng.randint(0, 2))
            if rng.random() < 0.04:
                chosen.append(["exons", *rng.choices(range(1, 14), k=len(GENES))])
                self.answers["ignore"] = "exons"
            for column in chosen:
                columns.insert(rng.choice([0, 0, len(columns) // 2, len(columns)]), column)
        return [list(row) for row in zip(first, *columns, strict=True)]

    def save(self, stem, rows):
        rng = self.rng
        if rng.random() < 0.15:
            rows = [
                [rng.choice(["Table S1", "Cohort A, final, 2024"])],
                *[[]] * rng.randint(0, 1),
                *rows,
            ]
        if rng.random() < 0.1:
            pd.DataFrame(rows).to_excel(self.folder / f"{stem}.xlsx", header=False, index=False)
            return f"{stem}.xlsx"
        separator, text = rng.choice(",,\t\t;"), io.StringIO()
        if separator == ";":
            self.answers["decimal"] = ","
            rows = [
                [str(c).replace(".", ",") if type(c) is float else c for c in row] for row in rows
            ]
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])
        ending = rng.choice(["\n", "\r\n"])
        csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(
            rows
        )
        name = stem + rng.choice([".txt", ".tsv" if separator == "\t" else ".csv"])
        encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "cp1252", "utf-16"])
        (self.folder / name).write_bytes(text.getvalue().encode(encoding))
        return name

    def faults(self, settings):
        """What a run would read otherwise than it is."""
        [view] = settings.pop("views").values()
        cohort = Cohort(self.folder, view=view, **settings)
        samples, matrix, clinical = cohort.samples(), cohort.matrix(), cohort.clinical()
        used = samples[choose_samples(samples).isna()]
        if sorted(used["patient"]) != sorted(set(self.ids) - self.normals):
            return "patients"
        matrix = matrix.set_axis(samples["patient"]).loc[self.ids]
        if set(matrix) != set(GENES) or not np.allclose(matrix[GENES], self.values):
            return "values"
        if clinical.rename(columns=str.lower).loc[self.ids, "age"].tolist() != self.ages:
            return "ages"
        if len(settings.get("endpoints", ())) != 1:
            return "endpoints"
        times = cohort.endpoints().set_index("patient").reindex(self.ids)
        if times["is_event"].tolist() != self.dead:
            return "events"
        return None if np.allclose(times["time_days"], self.days, atol=0.1) else "times"


def outcome(seed, folder):
    """How one draw went: read, asked, refused or misread, with the reason."""
    draw, options = Draw(seed, folder), {}
    while True:
        try:
            settings, _ = infer_cohort(draw.files, Options(**options), folder.joinpath)
            break
        except InputError as error:
            option = error.option if isinstance(error, Question) else ""
            if option in options or option not in draw.answers:
                return "refused", str(error)
            options[option] = draw.answers[option]
    if fault := draw.faults(settings):
        return "misread", fault
    return "asked" if options else "read", " ".join(options)


if __name__ == "__main__":
    count, first = [*map(int, sys.argv[1:]), 0][:2]
    results = Counter()
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as scratch:
            kind, detail = outcome(seed, Path(scratch))
        results[kind, detail if kind == "asked" else ""] += 1
        if kind in ("refused", "misread"):
            print(seed, kind, detail, flush=True)
    for (kind, detail), number in sorted(results.items()):
        print(f"{number:5} {kind} {detail}")
