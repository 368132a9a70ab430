title: Consensus subtypes of non-small-cell lung cancer, from the GDC
preset: consensus
discovery: [tcga_luad, tcga_lusc]
k: 4
compare_k: [3, 4, 5, 6]
guide: cohort             # each project is one histology
batch_factors: [plate]
pool_cohorts: true
covariates: [sex, age_group, stage, smoking_status]
# For enrichment, download a GMT file such as MSigDB's Hallmark sets:
# gene_sets: [h.all.symbols.gmt]
