# TCGA-GBM patients of Rappoport and Shamir (2018), as z-scores. mRNA covers only some.
views:
  mrna: {path: "${SUBTYPE_DATA}/multiomics/benchmark_gbm/mrna.tsv.gz", scale: numeric}
  mirna: {path: "${SUBTYPE_DATA}/multiomics/benchmark_gbm/mirna.tsv.gz", scale: numeric}
clinical: ${SUBTYPE_DATA}/multiomics/benchmark_gbm/clinical.tsv
endpoints:
  os: {time: os_days, event: os_event, unit: days}
