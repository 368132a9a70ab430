# The subtypes of nsclc.yaml, carried to four microarray cohorts.
title: Lung cancer subtypes in four microarray cohorts
preset: consensus
discovery: [tcga_luad, tcga_lusc]
validation: ["array_*"]
k: 4
compare_k: [3, 4, 5, 6]
guide: histology
endpoints: [pfi, os]      # the arrays have only os, which is therefore primary in validation
pool_cohorts: true
covariates: [histology, sex, age_group, stage, smoking_status]
