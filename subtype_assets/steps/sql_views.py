"""The SQL views that every lake has, with or without rows. Every other table adds its own."""

FIXED_VIEWS = {
    "findings": "study TEXT, position BIGINT, question TEXT, claim TEXT, answer TEXT, text TEXT, "
    "subtype TEXT, groups TEXT, population TEXT, endpoint TEXT, model TEXT, test TEXT, "
    "estimate DOUBLE, lower DOUBLE, upper DOUBLE, p_value DOUBLE, patients BIGINT, events BIGINT, "
    "evidence TEXT",
    "cohort_versions": "cohort TEXT, version BIGINT, patients BIGINT, content_hash TEXT",
    "exclusions": "cohort TEXT, study TEXT, sample TEXT, reason TEXT",
    "sample_checks": "study TEXT, cohort TEXT, sample TEXT, check TEXT, value DOUBLE, outcome TEXT",
    "batch_report": "study TEXT, factor TEXT, variance_share DOUBLE",
    "base_partitions": "study TEXT, learner TEXT, seed BIGINT, k BIGINT, cohort TEXT, "
    "patient TEXT, cluster BIGINT",
    "structure": "study TEXT, p_value DOUBLE, verdict TEXT",
    "labels": "study TEXT, cohort TEXT, patient TEXT, subtype TEXT, confidence DOUBLE",
    "splits": "study TEXT, node TEXT, parent TEXT, patients BIGINT, verdict TEXT, p_value DOUBLE, "
    "follows TEXT",
    "memberships": "study TEXT, cohort TEXT, patient TEXT, node TEXT",
    "assignments": "study TEXT, cohort TEXT, patient TEXT, subtype TEXT, confidence DOUBLE",
    "survival_tests": "study TEXT, cohort TEXT, endpoint TEXT, test TEXT, p_value DOUBLE, "
    "evidence TEXT",
    "hazard_ratios": "study TEXT, cohort TEXT, endpoint TEXT, model TEXT, term TEXT, hr DOUBLE, "
    "lower DOUBLE, upper DOUBLE, p_value DOUBLE, patients BIGINT, events BIGINT, evidence TEXT",
    "clinical_tests": "study TEXT, cohort TEXT, variable TEXT, level TEXT, subtype TEXT, "
    "z DOUBLE, p_value DOUBLE, fdr DOUBLE",
    "mutation_tests": "study TEXT, gene TEXT, subtype TEXT, z DOUBLE, p_value DOUBLE, fdr DOUBLE",
    "enrichment": "study TEXT, subtype TEXT, gene_set TEXT, nes DOUBLE, fdr DOUBLE",
    "performance": "study TEXT, cohort TEXT, endpoint TEXT, metric TEXT, horizon DOUBLE, "
    "estimate DOUBLE, evidence TEXT",
}
