# The choices of Cai et al.: all of ImmPort's genes, every pair that varies, five pairs by
# multivariable Cox regression, and the best cut-off at five years. Also fixed beforehand.
title: Immune gene pairs, with the published study's choices
preset: gene_pairs
discovery: [tcga_luad]
validation: [gse50081, beer2002]
where: "not mutated('ALK', 'BRAF', 'EGFR', 'ERBB2', 'KRAS', 'MET', 'RET', 'ROS1')"
features: ${SUBTYPE_DATA}/genesets/immport_genes.tsv
signature: {min_prevalence: 0, selection: backward, max_pairs: 5, cut_off: youden}
covariates: [age, sex, stage]
