# TCGA glioblastoma of Wang et al. (2014). mRNA, from another source, covers part of it.
views:
  mrna: {path: "${SUBTYPE_DATA}/multiomics/snf_gbm/mrna.tsv.gz", scale: log2}
  methylation: {path: "${SUBTYPE_DATA}/multiomics/snf_gbm/methylation.tsv.gz", scale: numeric}
  mirna: {path: "${SUBTYPE_DATA}/multiomics/snf_gbm/mirna.tsv.gz", scale: numeric}
clinical: ${SUBTYPE_DATA}/multiomics/snf_gbm/clinical.tsv
endpoints:
  os: {time: os_days, event: os_event, unit: days}
