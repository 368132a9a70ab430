# Every setting was fixed before any outcome was looked at; the signature's are the preset's.
title: Immune gene pairs in driver-negative lung adenocarcinoma
preset: gene_pairs
discovery: [tcga_luad]
validation: [gse50081, beer2002]
where: "not mutated('ALK', 'BRAF', 'EGFR', 'ERBB2', 'KRAS', 'MET', 'RET', 'ROS1')"
features:
  genes: ${SUBTYPE_DATA}/genesets/immport_genes.tsv
  measured_in: validation
covariates: [age, sex, stage]
gene_sets: ["${SUBTYPE_DATA}/genesets/hallmark.v7.5.1.symbols.gmt"]
immune: ${SUBTYPE_DATA}/immune/til10_signature.tsv
drugs:
  expression: ${SUBTYPE_DATA}/drugs/cell_line_expression_z.tsv.gz
  response: ${SUBTYPE_DATA}/drugs/gdsc1_ln_ic50.tsv.gz
