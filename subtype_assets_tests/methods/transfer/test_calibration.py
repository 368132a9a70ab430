import numpy as np
import pandas as pd
import pytest

from benchmarks.transfer.calling import Study, centred
from benchmarks.transfer.confidence import trials
from benchmarks.validity.case_mix import MIXES, confident_calls
from benchmarks.validity.clouds import ordinal_with_floor
from subtype_assets.methods.learners.kmeans import kmeans
from subtype_assets.methods.selection.verdict import judge
from subtype_assets.methods.transfer.calibration import is_same_platform
from subtype_assets.methods.views import View

LABELS = np.arange(240) % 4
GUIDE = np.where(LABELS < 2, "LUAD", "LUSC")


@pytest.fixture(scope="module")
def platforms():
    """Discovery, more patients on its platform, and those on a platform with fewer features."""
    rng = np.random.default_rng(0)
    means = rng.normal(8, 2, 300) + rng.normal(size=(2, 300)).repeat(2, axis=0)
    means += rng.normal(0, 0.4, (4, 300))
    discovery, same = means[LABELS] + rng.normal(size=(2, 240, 300))
    other = same * rng.uniform(0.55, 0.65, 300) + rng.normal(2, 0.5, 300)
    other[:, 200:] = np.nan
    return discovery, same, other


def calls(values, discovery, labels, guide, discovery_guide):
    return Study(discovery, labels, "euclidean", discovery_guide).call(values, guide).labels


@pytest.mark.parametrize(
    ("spelling", "discovery_guide"),
    [("luad", GUIDE), ("adenocarcinoma", GUIDE), (None, GUIDE), (None, None)],
)
def test_a_cohort_of_one_histology_keeps_its_case_mix(platforms, spelling, discovery_guide):
    discovery, _, other = platforms
    guide = spelling and np.full(120, spelling)
    called = calls(other[LABELS < 2], discovery, LABELS, guide, discovery_guide)
    assert np.mean(called == LABELS[LABELS < 2]) > 0.95


def test_a_level_that_cannot_be_matched_names_recode(platforms):
    discovery, _, other = platforms
    study = Study(discovery, LABELS, "euclidean", GUIDE)
    assert "recode" in study.fit(other, np.full(240, "NSCLC")).problem


def test_a_few_patients_cannot_be_calibrated(platforms):
    discovery, _, other = platforms
    guide = np.where(np.arange(240) < 4, GUIDE, "")
    assert "at least 10" in Study(discovery, LABELS, "euclidean", GUIDE).fit(other, guide).problem


def test_one_subtype_is_withheld_until_it_is_declared_or_the_guide_tells(platforms):
    discovery, same, other = platforms
    study, own = Study(discovery, LABELS, "euclidean", LABELS.astype(str)), LABELS == 1
    assert (study.call(same[own]).labels == 1).all()
    assert set(study.call(other[own]).reasons) == {"unknown_case_mix"}
    assert set(study.call(centred(None, same[own], discovery)).reasons) == {"unknown_case_mix"}
    assert np.mean(study.call(other[own], declared=np.array([0, 1.0, 0, 0])).labels == 1) > 0.95
    assert np.mean(study.call(other[own], guide=np.full(60, "1")).labels == 1) > 0.95


def test_confident_calls_are_right_at_any_mix_or_withheld():
    usual, skewed, single = (confident_calls(mix, True, 0) for mix in MIXES)
    assert min(len(usual), len(skewed)) > 100
    assert min(usual.mean(), skewed.mean()) > 0.95
    assert not len(single)
    strata = np.concatenate([confident_calls(mix, False, run) for mix in MIXES for run in range(4)])
    assert strata.mean() > 0.9


def test_held_out_adenocarcinomas_bear_out_their_confidence(data):
    found = pd.DataFrame(trials("Adenocarcinoma, 3 clusters", 2, ["same", "shifted"]))
    assert (found["right"] >= 0.9 * found["sure"]).all()
    whole = found[found["mix"] == "all"]
    assert (whole["sure"] >= 0.7 * whole["patients"]).all()
    assert not found.loc[found["platform"] == "same", "is_withheld"].any()


def test_confidence_follows_held_out_calls_and_not_the_training_patients():
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    values = rng.normal(size=(400, 1500)) + 0.08 * np.outer(labels, rng.normal(size=1500))
    called = Study(values[:60], labels[:60], "euclidean").call(values[60:])
    is_right = called.labels == labels[60:]
    assert abs(np.nanmean(called.confidence) - is_right[called.labels >= 0].mean()) < 0.1


def test_many_small_classes_are_as_confident_as_they_are_right():
    rng, labels = np.random.default_rng(0), np.arange(720) % 6
    values = rng.normal(size=(720, 1000)) + 0.17 * rng.normal(size=(6, 1000))[labels]
    called = Study(values[:120], labels[:120], "discriminant").call(values[120:])
    is_right = called.labels == labels[120:]
    assert abs(np.nanmean(called.confidence) - is_right.mean()) < 0.12
    assert is_right[called.confidence >= 0.9].mean() > 0.9


def test_a_mean_without_sampling_error_was_put_there(platforms):
    discovery, same, _ = platforms
    for rows in (slice(None), LABELS != 0, slice(12)):
        assert is_same_platform(same[rows], discovery, 1)
        assert not is_same_platform(centred(None, same[rows], discovery), discovery, 1)


def test_another_case_mix_is_not_another_platform(platforms):
    discovery, same, other = platforms
    for rows in (slice(None), LABELS == 0, slice(1)):
        assert is_same_platform(same[rows], discovery, 1)
    assert not is_same_platform(other, discovery, 1)
    answers = ordinal_with_floor(np.random.default_rng(0), 900)
    sicker = answers[500:][answers[500:].mean(axis=1) > 0.5]
    assert is_same_platform(sicker, answers[:500], 1)
    assert not is_same_platform(sicker * 33, answers[:500], 1)


@pytest.fixture(scope="module")
def lung(data):
    """log2(TPM + 1) of the tumours, their symbols, histology, scores and four k-means clusters."""
    folder = data / "lung"
    samples = pd.read_csv(folder / "tcga/samples.tsv", sep="\t", index_col=0)
    samples = samples[samples.one_tumor_per_patient]
    files = sorted(folder.glob("tcga/*counts*"))
    counts = pd.concat([pd.read_csv(file, sep="\t", index_col=0) for file in files], axis=1)
    genes = pd.read_csv(folder / "genes_gencode_v22.tsv.gz", sep="\t", index_col=0)
    genes = genes.loc[counts.index].dropna(subset="exonic_length")
    rates = counts.loc[genes.index, samples.index].to_numpy().T / genes.exonic_length.to_numpy()
    values = np.log2(rates / rates.sum(axis=1, keepdims=True) * 1e6 + 1).astype(np.float32)
    scores = View("mrna", values).scores
    return values, genes.symbol, samples.histology.to_numpy(str), scores, kmeans(scores, 4, 1)


def test_lung_gaps_lie_between_histologies_only(lung):
    values, _, histology, scores, labels = lung
    verdict = judge(scores, labels, None, 1, values=values)
    is_adeno = np.bincount(labels, histology == "LUAD") / np.bincount(labels) > 0.5
    assert verdict.verdict == "subtypes"
    assert all(b.is_gap == (is_adeno[b.first] != is_adeno[b.second]) for b in verdict.borders)


@pytest.mark.parametrize("name", ["GSE50081", "Beer2002", "Bhattacharjee2001"])
def test_microarray_adenocarcinomas_get_both_adenocarcinoma_subtypes(data, lung, name):
    discovery, symbols, histology, _, labels = lung
    stem = data / "lung/validation" / f"{name}_luad"
    table = pd.read_csv(f"{stem}.expression.tsv.gz", sep="\t", index_col=0)
    clinical = pd.read_csv(f"{stem}.clinical.tsv", sep="\t", usecols=[0, 1], index_col=0)
    values = table.reindex(symbols).to_numpy().T
    assert not is_same_platform(values, discovery, 1)
    guide = clinical.histology[table.columns].to_numpy(str)
    called = calls(values, discovery, labels, guide, histology)
    adeno = np.flatnonzero(np.bincount(labels, histology == "LUAD") / np.bincount(labels) > 0.5)
    shares = [np.mean(called == subtype) for subtype in adeno]
    assert sum(shares) >= 0.9
    assert min(shares) >= 0.2
