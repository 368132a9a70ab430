# TCGA cervical cancer, from the SURE repository. mRNA and miRNA are on a linear scale.
views:
  mrna: {path: "${SUBTYPE_DATA}/multiomics/cesc_124/mrna.tsv.gz", scale: tpm}
  methylation: {path: "${SUBTYPE_DATA}/multiomics/cesc_124/methylation.tsv.gz", scale: beta}
  mirna: {path: "${SUBTYPE_DATA}/multiomics/cesc_124/mirna.tsv.gz", scale: tpm}
  protein: {path: "${SUBTYPE_DATA}/multiomics/cesc_124/protein.tsv.gz", scale: numeric}
clinical: ${SUBTYPE_DATA}/multiomics/cesc_124/clinical.tsv
endpoints:
  os: {time: os_days, event: os_event, unit: days}
