# Lung-tissue microRNA of the Lung Genomics Research Consortium, as z-scores: COPD, ILD and controls.
views:
  mirna: {path: "${SUBTYPE_DATA}/casecontrol/lgrc_lung_mirna/expression.tsv.gz", scale: numeric}
clinical: ${SUBTYPE_DATA}/casecontrol/lgrc_lung_mirna/samples.tsv
rename: {group: diagnosis}
recode:
  published_cluster: {1: cluster 1, 2: cluster 2, 3: cluster 3, 4: cluster 4, 5: cluster 5}
