"""The tree's verdict and groups on simulated cohorts, as Markdown tables."""

import time

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.discovery.cohorts import SKEWED_CLOUDS, behind_factors, copula, real_margins
from benchmarks.discovery.known_classes import cohorts, data
from benchmarks.validity.clouds import LAYOUTS, NULL_CLOUDS, planted
from benchmarks.validity.suite import markdown
from subtype_assets.methods.error_rates import ALPHA
from subtype_assets.methods.prepare.questionnaire import score
from subtype_assets.methods.seeds import generator
from subtype_assets.methods.selection.trough import trough_p_value
from subtype_assets.methods.simulate.trials import Truth, simulate_trial
from subtype_assets.methods.tree.growth import LEAST_SIZE, grow
from subtype_assets.methods.views import Views

SIZES = (40, 200, 2000)
GROUPS = range(2, 7)
# Arrays with a floor, counts with one dominant cluster of genes, and methylation with two modes.
COPULAS = ("yeoh_2002", "tcga_thym_mirna", "tcga_glioma_methylation")


def search(values, seed):
    """The default search, less the further strata, which change neither verdict nor labels."""
    return grow(Views.of({"view": values}), range(2, 27), seed, nodes=0)


def null_table(runs, sizes):
    clouds = NULL_CLOUDS | SKEWED_CLOUDS
    for name, scale in cohorts().loc[list(COPULAS), "scale"].items():
        real = real_margins(data("known_classes", name, "matrix.tsv.gz"), scale)
        clouds[f"Copula of `{name}`"] = copula(real)

    def called(name, n):
        trees = (search(clouds[name](generator(run, name, n), n), run) for run in range(runs))
        return sum(tree.verdict == "subtypes" for tree in trees)

    rows = [[name, *(called(name, n) for n in sizes)] for name in clouds]
    return markdown([f"Called `subtypes`, of {runs}", *(f"{n:,} patients" for n in sizes)], rows)


def _outcome(values, labels, seed):
    """Whether verdict and groups are right, and whether a gap runs through a planted group."""
    tree = search(values, seed)
    is_right = tree.verdict == "subtypes" and adjusted_rand_score(labels, tree.labels) >= 0.9
    return is_right, len(tree.root.gaps) > labels.max()


def planted_table(runs):
    designs = {
        f"A tenth of {p:,} features, behind five factors": (
            lambda rng, k, p=p: behind_factors(rng, [40] * k, p)
        )
        for p in (1000, 20_000)
    } | {
        f"6 standard deviations in 200 features, {layout}": (
            lambda rng, k, layout=layout: planted(rng, k, 200, 6, layout)
        )
        for layout in LAYOUTS
    }
    rows = []
    for name, draw in designs.items():
        found = np.array(
            [[_outcome(*draw(generator(r, name, k), k), r) for r in range(runs)] for k in GROUPS]
        )
        shares = (*found[..., 0].mean(axis=1), *found.mean(axis=(0, 1)))
        rows.append([name, *(f"{share:.0%}" for share in shares)])
    header = ["Groups of 40", *(f"k = {k}" for k in GROUPS), "All", "A further gap"]
    return markdown(header, rows)


def large_table(runs):
    def questionnaires(seed):
        trial = simulate_trial("trial", {"drug": 50_000}, Truth(), seed, incomplete=0)
        scores = score(trial.items.to_numpy(float), trial.items.columns).values
        return scores / scores.std(axis=0), trial.subjects["planted_subtype"].to_numpy()

    def proteomes(seed):
        return behind_factors(generator(seed, "large"), [25_000, 15_000, 9750, 250], 2000)

    rows = []
    for name, draw in {
        "Questionnaires, two groups": questionnaires,
        "2,000 features, four groups, one of 0.5%": proteomes,
    }.items():
        for run in range(runs):
            values, labels = draw(run)
            started = time.process_time()
            tree = search(values, run)
            seconds = time.process_time() - started
            sizes = ", ".join(f"{len(group.patients):,}" for group in tree.groups)
            ari = adjusted_rand_score(labels, tree.labels)
            rows.append([name, tree.verdict, sizes, f"{ari:.2f}", f"{seconds:.0f}"])
    return markdown(["50,000 patients", "Verdict", "Groups", "ARI", "CPU seconds"], rows)


def trough_table(runs):
    """The trough test alone, on the law with one mode that comes nearest to having two."""
    rows = []
    for n in (20, *SIZES):
        samples = generator(n, "trough").uniform(-0.5, 1.5, (runs, n))
        rejected = np.mean([trough_p_value(places, LEAST_SIZE) < ALPHA for places in samples])
        rows.append([n, f"{rejected:.1%}"])
    return markdown(["Uniform sample of", f"p < {ALPHA}"], rows)
