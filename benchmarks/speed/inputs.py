"""The inputs of single methods, as folders of float32 arrays that Python and R both read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.speed.session import real_data

LUNG_COUNTS = [f"lung/tcga/TCGA-{name}.htseq_counts.tsv.gz" for name in ("LUAD", "LUSC")]
HALLMARK = "genesets/hallmark.v7.5.1.symbols.gmt"

SEED = 52361  # Draw another after tuning a method on these inputs.


@dataclass(frozen=True)
class Data:
    """Matrices are patients by features.

    Attributes
    ----------
    widths
        Of each view, side by side in `values`.
    classes, pair
        The known classes (-1 for none), and two groups to compare.
    sets
        Gene sets by genes, 1 for a member.
    signature, mixtures
        Cell types by genes, and samples mixed from them.
    wired
        A fortieth as many genes, drawn from a sparse network.
    """

    values: np.ndarray
    widths: np.ndarray
    classes: np.ndarray
    k: int
    counts: np.ndarray = None
    pair: np.ndarray = None
    batch: np.ndarray = None
    site: np.ndarray = None
    time: np.ndarray = None
    event: np.ndarray = None
    sets: np.ndarray = None
    signature: np.ndarray = None
    mixtures: np.ndarray = None
    wired: np.ndarray = None

    def save(self, folder: str) -> None:
        for name, array in vars(self).items():
            if array is not None:
                np.save(Path(folder, name), np.ascontiguousarray(array, np.float32))

    @classmethod
    def load(cls, folder: str) -> "Data":
        arrays = {path.stem: np.load(path) for path in Path(folder).glob("*.npy")}
        for name in arrays.keys() & {"widths", "classes", "pair", "batch", "site"}:
            arrays[name] = arrays[name].astype(np.int64)
        if "time" in arrays:
            arrays |= {"time": arrays["time"].astype(np.float64), "event": arrays["event"] > 0}
        return cls(**arrays | {"k": int(arrays["k"][0])})


def write_simulated(folder: str, patients: int, genes: int = 2000) -> None:
    """Four subtypes in correlated, overdispersed counts, with batches and follow-up."""
    random = np.random.default_rng([SEED, patients])
    classes, batch = random.permutation(patients) % 4, random.permutation(patients) % 5
    effects = random.normal(0, 0.8, (4, genes)) * (random.random((4, genes)) < 0.1)
    shared = random.normal(size=(patients, 10)) @ random.normal(0, 0.08, (10, genes))
    level = random.normal(7, 1.5, genes) + effects[classes] + shared
    level += random.normal(0, 0.1, (5, genes))[batch] + random.normal(0, 0.6, level.shape)
    counts = random.poisson(2**level * random.uniform(0.8, 1.25, (patients, 1)))
    days = np.ceil(random.exponential(1500 / (1 + classes / 2)))
    followed = random.integers(200, 3000, patients)
    signature = random.lognormal(3, 1.5, (10, 200))
    mixed = random.dirichlet(np.ones(10), patients) @ signature
    wired = random.normal(size=(patients, genes // 40))
    for gene in range(2, wired.shape[1]):
        wired[:, gene] += wired[:, random.choice(gene, 1 + gene % 2, replace=False)].sum(axis=1) / 2
    Data(
        np.log2(1 + 1e6 * counts / counts.sum(axis=1, keepdims=True)),
        np.array([genes // 2, genes - genes // 2]),
        classes,
        4,
        counts,
        classes // 2,
        batch,
        random.integers(8, size=patients),
        np.minimum(days, followed),
        days <= followed,
        np.array([random.permutation(genes) < size for size in random.integers(20, 150, 50)]),
        signature,
        mixed * random.lognormal(0, 0.2, mixed.shape),
        wired,
    ).save(folder)


def write_lung(folder: str) -> None:
    """970 TCGA lung tumours with follow-up, by the 17,000 genes with most reads, as TMM log-CPM."""
    import pandas as pd

    from subtype_assets.methods.prepare.normalise import Normaliser

    def read(path: str) -> pd.DataFrame:
        return pd.read_csv(real_data() / path, sep="\t", index_col=0)

    samples = read("lung/tcga/samples.tsv").query("one_tumor_per_patient")
    samples = samples.join(read("lung/tcga/clinical.tsv")[["os_days", "os_event"]], "patient_id")
    samples = samples.query("os_days > 0").sample(970, random_state=SEED)
    table = pd.concat(map(read, LUNG_COUNTS), axis=1)[samples.index]
    table = table.loc[table.filter(like="ENSG", axis=0).mean(axis=1).nlargest(17_000).index]
    symbols = read("lung/genes_gencode_v22.tsv.gz")["symbol_v36"].reindex(table.index)
    sets = [line.split("\t")[2:] for line in (real_data() / HALLMARK).read_text().splitlines()]
    counts = np.ascontiguousarray(table.T, np.float32)
    histology, plate, site = (
        pd.factorize(samples[name])[0] for name in ("histology", "plate", "tissue_source_site")
    )
    sizes = np.bincount(plate)
    plate[sizes[plate] == 1] = sizes.argmax()  # ComBat needs two patients in a batch.
    Data(
        Normaliser.fit(counts, "counts").transform(counts),
        np.array([len(table)]),
        histology,
        4,
        counts,
        histology,
        plate,
        site,
        samples["os_days"].to_numpy(),
        samples["os_event"].to_numpy(),
        np.array([symbols.isin(members) for members in sets]),
    ).save(folder)


def write_breast(folder: str) -> None:
    """769 TCGA breast tumours in three views."""
    views, classes = _breast()
    _save_views(folder, list(views.values()), classes)


def write_stand_in(folder: str) -> None:
    """The shape of MOVICS's brca.tcga, from real breast tumours and 30 simulated mutations."""
    views, classes = _breast()

    def by_spread(values: np.ndarray) -> np.ndarray:
        spread = np.median(np.abs(values - np.median(values, axis=0)), axis=0)
        return values[:, np.argsort(-spread, kind="stable")]

    mrna = by_spread(views["mrna"][:643])
    methylation = by_spread(1 / (1 + 2 ** -views["methylation"][:643]))
    random = np.random.default_rng(SEED)
    mutations = random.random((643, 30)) < random.uniform(0.03, 0.3, 30)
    parts = [mrna[:, :500], mrna[:, 500:1000], methylation[:, :1000], mutations]
    _save_views(folder, parts, classes[:643])


def _breast() -> tuple[dict[str, np.ndarray], np.ndarray]:
    import pandas as pd

    source = real_data() / "multiomics" / "brca_769"
    pam50 = pd.read_csv(source / "clinical.tsv", sep="\t", index_col=0)["pam50"]
    views = {
        name: pd.read_csv(source / f"{name}.tsv.gz", sep="\t", index_col=0)[pam50.index].T
        for name in ("mrna", "methylation", "mirna")
    }
    filled = {name: view.fillna(view.median()).to_numpy() for name, view in views.items()}
    return filled, pd.factorize(pam50)[0]


def _save_views(folder: str, views: list[np.ndarray], classes: np.ndarray) -> None:
    Data(np.hstack(views), np.array([view.shape[1] for view in views]), classes, 5).save(folder)
