"""Large inputs through the command line, and two Dask workers beside one."""

import shutil
from itertools import product
from pathlib import Path

import numpy as np
import yaml

from benchmarks.loopback import LoopbackCluster
from benchmarks.speed.inputs import SEED
from benchmarks.speed.lakes import summarise, write_lake
from benchmarks.speed.session import SUBTYPE, Record, Session

_CHUNK = 250


def run(session: Session) -> None:
    for patients in (1000, 10_000):
        name = f"expression_{patients}"
        session.case(f"scale/{name}", _study, session, name, write_expression, patients, 20_000)
    session.case("scale/methylation", _study, session, "methylation", write_methylation, 450_000)
    session.case("scale/trial", _trial, session, 50_000)
    session.case("scale/million_pairs", session.call, screen_million_pairs)
    for draws, workers in product((3000, 10_000), (1, 2)):
        session.case(f"scale/workers_{workers}_{draws}", _on_workers, session, workers, draws)


def _study(session: Session, name: str, write, *sizes: int) -> Record:
    lake = _lake(session, name, session.prepared(name, write, *sizes), {})
    return _run(session, lake)


def _on_workers(session: Session, workers: int, draws: int) -> Record:
    """The cohort is read beforehand; the workers are fresh."""
    source = session.prepared("resampled", write_expression, 1000, 2000)
    lake = _lake(session, "resampled", source, {"learners": {"monti": {"draws": draws}}, "k": 4})
    session.time(SUBTYPE, "run", "large", "--lake", lake)
    with LoopbackCluster(session.fresh_folder("cluster")) as cluster:
        cluster.add_workers(workers)
        return _run(session, lake, "--scheduler", cluster.address)


def _lake(session: Session, name: str, source: Path, study: dict) -> Path:
    lake = session.fresh_folder(name)
    (lake / "data").symlink_to(source)
    for folder in ("cohorts", "studies"):
        (lake / folder).mkdir()
    shutil.copy(source / "cohort.yaml", lake / "cohorts/large.yaml")
    settings = {"preset": "consensus"} | yaml.safe_load((source / "study.yaml").read_text()) | study
    (lake / "studies/planted.yaml").write_text(yaml.safe_dump({"discovery": ["large"]} | settings))
    return lake


def _run(session: Session, lake: Path, *options: str) -> Record:
    record = session.time(SUBTYPE, "run", "--lake", lake, *options)
    record = session.call(summarise, lake) | record
    shutil.rmtree(lake)
    return record


def _trial(session: Session, patients: int) -> Record:
    lake = session.fresh_folder("trial")
    session.call(write_lake, lake, "quality_of_life", patients)
    return _run(session, lake)


def write_expression(folder: str, patients: int, genes: int) -> None:
    """Counts with four planted subtypes, clinical data, follow-up, mutations and gene sets."""
    import pandas as pd

    from subtype_assets.methods.simulate.tumours import Disease

    disease, root = Disease(SEED, genes), Path(folder)
    counts, clinical, mutations = np.empty((patients, genes), np.float32), [], []
    for start in range(0, patients, _CHUNK):
        tumours = disease.batch(f"P{start:05}", _CHUNK, batch_effect=0)
        counts[start : start + _CHUNK] = tumours.counts.T
        clinical.append(tumours.clinical)
        mutations.append(tumours.mutations)
    pd.concat(mutations).to_csv(root / "calls.maf", sep="\t", index=False)
    disease.genes.to_csv(root / "genes.tsv", sep="\t", index=False)
    random, symbols = np.random.default_rng(SEED), disease.genes["symbol"]
    sets = ["\t".join([f"SET_{n}", "", *random.choice(symbols, 150, False)]) for n in range(50)]
    (root / "sets.gmt").write_text("\n".join(sets))
    cohort = {
        "views": {"mrna": {"scale": "counts", "genes": "../data/genes.tsv"}},
        "endpoints": {"pfi": {"time": "pfi_days", "event": "pfi_event", "unit": "days"}},
        "mutations": "../data/calls.maf",
    }
    study = {"covariates": ["age", "sex", "stage"], "gene_sets": ["../data/sets.gmt"]}
    _write(root, counts, symbols.tolist(), pd.concat(clinical), cohort, study)


def write_methylation(folder: str, probes: int) -> None:
    """Beta values of 1,000 patients. Each of four subtypes shifts 2% of the probes."""
    import pandas as pd

    random = np.random.default_rng(SEED)
    subtypes = random.integers(4, size=1000)
    means = random.normal(0, 2, probes) + (random.random((4, probes)) < 0.02)
    betas = random.standard_normal((len(subtypes), probes), np.float32)
    for row, subtype in zip(betas, subtypes, strict=True):
        row[:] = 1 / (1 + np.exp(-means[subtype].astype(np.float32) - row / 2))
    clinical = pd.DataFrame({"patient": [f"P{number:05}" for number in range(len(subtypes))]})
    clinical = clinical.assign(age=random.integers(40, 85, 1000), planted_subtype=subtypes)
    names = [f"cg{probe:08}" for probe in range(probes)]
    _write(Path(folder), betas, names, clinical, {"views": {"methylation": {"scale": "beta"}}}, {})


def _write(root: Path, values, features: list[str], clinical, cohort: dict, study: dict) -> None:
    import pandas as pd
    from anndata import AnnData

    rows, columns = (pd.DataFrame(index=list(ids)) for ids in (clinical["patient"], features))
    AnnData(values, rows, columns).write_h5ad(root / "values.h5ad")
    clinical.to_csv(root / "clinical.tsv", sep="\t", index=False)
    for view in cohort["views"].values():
        view["path"] = "../data/values.h5ad"
    (root / "cohort.yaml").write_text(yaml.safe_dump(cohort | {"clinical": "../data/clinical.tsv"}))
    (root / "study.yaml").write_text(yaml.safe_dump(study | {"k": [3, 4, 5, 6]}))


def screen_million_pairs() -> Record:
    from subtype_assets.methods.signatures.pairs import screen_pairs
    from subtype_assets.methods.survival.outcome import Outcome

    random = np.random.default_rng(SEED)
    days, events = np.ceil(random.exponential(1000, 500)), random.random(500) < 0.5
    outcome = Outcome(days, events, np.zeros(500, np.int64))
    return {"pairs": len(screen_pairs(random.normal(size=(500, 1415)), outcome))}
