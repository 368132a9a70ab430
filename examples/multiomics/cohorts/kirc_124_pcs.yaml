# TCGA kidney cancer, as principal scores, from the R package PINSPlus.
views:
  mrna_pcs: {path: "${SUBTYPE_DATA}/multiomics/kirc_124_pcs/mrna_pcs.tsv.gz", scale: numeric}
  methylation_pcs: {path: "${SUBTYPE_DATA}/multiomics/kirc_124_pcs/methylation_pcs.tsv.gz", scale: numeric}
  mirna_pcs: {path: "${SUBTYPE_DATA}/multiomics/kirc_124_pcs/mirna_pcs.tsv.gz", scale: numeric}
clinical: ${SUBTYPE_DATA}/multiomics/kirc_124_pcs/clinical.tsv
endpoints:
  os: {time: os_days, event: os_event, unit: days}
