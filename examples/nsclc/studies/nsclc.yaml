title: Consensus subtypes of non-small-cell lung cancer
preset: consensus
discovery: [tcga_luad, tcga_lusc]
k: 4                      # the paper's choice, fixed before any outcome was looked at
compare_k: [3, 4, 5, 6]
guide: histology
batch_factors: [plate]
endpoints: [pfi, os]
pool_cohorts: true        # as the paper did; the report also compares within each histology
covariates: [histology, sex, age_group, stage, smoking_status]
profiles:
  gene_lists: {drivers: "${SUBTYPE_DATA}/genesets/cancer_driver_genes.tsv"}   # Vogelstein 2013
gene_sets: ["${SUBTYPE_DATA}/genesets/hallmark.v7.5.1.symbols.gmt"]
