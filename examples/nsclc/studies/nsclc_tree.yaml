title: A tree of non-small-cell lung cancer
discovery: [tcga_luad, tcga_lusc]
guide: histology          # each cohort is one histology, and that split is no batch
endpoints: [pfi, os]
pool_cohorts: true
covariates: [histology, sex, age_group, stage, smoking_status]
gene_sets: ["${SUBTYPE_DATA}/genesets/hallmark.v7.5.1.symbols.gmt"]
