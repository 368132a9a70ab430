# TCGA breast cancer, as prepared by Lock and Dunson (2013).
views:
  mrna: {path: "${SUBTYPE_DATA}/multiomics/brca_348/mrna.tsv.gz", scale: log2}
  methylation: {path: "${SUBTYPE_DATA}/multiomics/brca_348/methylation.tsv.gz", scale: numeric}
  mirna: {path: "${SUBTYPE_DATA}/multiomics/brca_348/mirna.tsv.gz", scale: numeric}
  protein: {path: "${SUBTYPE_DATA}/multiomics/brca_348/protein.tsv.gz", scale: numeric}
clinical: ${SUBTYPE_DATA}/multiomics/brca_348/clinical.tsv
endpoints:
  os: {time: os_days, event: os_event, unit: days}
