# TCGA-BRCA: 260 genes in tumours and adjacent normals, as log2 TPM (TCGA Research Network).
views:
  mrna: {path: "${SUBTYPE_DATA}/casecontrol/tcga_brca_887/expression.tsv.gz", scale: log2}
clinical:
  path: ${SUBTYPE_DATA}/casecontrol/tcga_brca_887/samples.tsv
  rows: "\"group\" = 'case'"
endpoints:
  os: {time: os_days, event: os_event, unit: days}
