"""Values for every key of a cohort's and a study's file. FAMILY stands for the cohort's files."""

_RELAPSE = {"path": "../data/FAMILY.relapse.tsv", "time": "months", "unit": "months"}

COHORT = {
    "views": [
        {"mrna": {"scale": "numeric"}},
        {"mrna": {"genes": "../data/genes.tsv"}},
        {"mrna": {"decimal": "."}},
        {"mrna": {"missing": [8]}},
    ],
    "clinical": [{"id": "patient"}, {"rows": "age > 42"}, {"decimal": "."}],
    "samples": [
        "../data/FAMILY.samples.tsv",
        {"path": "../data/FAMILY.samples.tsv", "id": "sample"},
    ],
    "rename": [{"stage": "extent"}, {"note": "remark"}],
    "recode": [{"OS Status": {"A": 0, "B": 1}}, {"sex": {"F": "female", "M": "male"}}],
    "group": [
        {"age_group": {"column": "age", "at": 60}},
        {"stage": "stage"},
        {"older": {"column": "age", "at": [55, 70]}},
    ],
    "endpoints": [
        {"pfs": _RELAPSE | {"event": "relapsed", "unit": "days"}},
        {"os": {"event": None, "censored": "os_status"}},
        {"os": {"event_value": 0}},
        {"pfs": _RELAPSE | {"event": "relapsed"}},
    ],
    "mutations": [None, {"sequenced": "../data/FAMILY.samples.tsv"}],
    "treatment": [
        {"arm": "arm", "control": "old"},
        {"arm": "arm", "control": "new", "strata": "sex"},
    ],
    "quality_of_life": [
        {"path": "../data/FAMILY.qol.tsv", "visit": "visit", "time": "visit", "unit": "months"}
    ],
    "batch": ["together", "plate"],
    "sample_type": ["none"],
    "id_space": ["FAMILY_ids"],
    "refresh": ["0 3 * * 1"],
}

STUDY = {
    "title": ["One title", "Another"],
    "figures": [{"font_size": 7}, {"colours": {"A": "teal"}}],
    "preset": ["consensus", "tree"],
    "validation": [[], ["la*"]],
    "where": ["age > 45", "sex is not null"],
    "reference": [["age < 50"]],
    "views": [["mrna"]],
    "features": [{"most_variable": 40}, "../data/list.txt", {"cox_top": 30}, {"standardise": True}],
    "keep_suspect_samples": [True],
    "correct": [True, False],
    "learners": [
        ["kmeans", "hierarchical"],
        {"kmeans": {}, "mine": {"labels": "../data/labels.csv"}},
    ],
    "seeds": [1, 2],
    "ensemble": ["vote", "coassociation"],
    "k": [2, 3, [2, 3]],
    "compare_k": [[4]],
    "min_subtype_size": [3, 8],
    "seed": [2, 3],
    "guide": ["sex"],
    "compare_with": [["sex"]],
    "batch_factors": [["arm"]],
    "endpoints": [["os"]],
    "covariates": [["age"], ["age", "sex"]],
    "screen_covariates": [False],
    "pool_cohorts": [True],
    "variables": [["age"], ["age", "sex"]],
    "gene_sets": [["../data/sets.gmt"]],
    "permutations": [10, 20],
    "categories": [{"first": ["set0"]}],
    "classifier": [{"rule": "pearson"}, {"rule": "discriminant"}, {"features": ["G1", "G2", "G3"]}],
    "profiles": [
        {"markers": 5},
        {"pairwise": True},
        {"megabases": 30},
        {"gene_lists": {"panel": "../data/list.txt"}},
        {"adjust_for": ["batch", "age"]},
    ],
    "reruns": [{"seeds": 1}, {"columns": ["age"]}],
    "questionnaire": [{"complete_cases": True}],
    "trial": [{"subgroups": ["sex"]}, {"rmst_months": 6}],
    "signature": [{"repeats": 1, "shuffles": 1}],
    "immune": ["../data/cells.tsv", {"checkpoints": ["G1", "G2"]}],
    "drugs": [{"expression": "../data/lines.tsv", "response": "../data/response.tsv"}],
    "published": [{"theirs": {"centroids": "../data/cells.tsv", "rule": "pearson"}}],
    "case_mix": [{"later": "discovery"}],
    "classes": ["sex"],
    "keep_zeros": [True],
    "names": [{"A": "First"}],
    "network": [{"most_variable": 10}],
}

# Without these, the key on the left would be refused as having no effect.
NEEDS = {
    "permutations": "gene_sets",
    "categories": "gene_sets",
    "screen_covariates": "covariates",
    "network": "reference",
    "signature": "reference",
}

# The machine sets these by actions of their own.
OTHERS = {"discovery", "within", "release", "source"}
