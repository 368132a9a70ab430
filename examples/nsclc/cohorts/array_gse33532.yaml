# GSE33532: 10 adenocarcinomas and 4 squamous carcinomas on microarrays, with no follow-up.
views:
  mrna: {path: "${SUBTYPE_DATA}/lung/validation/GSE33532_luad_lusc.expression.tsv.gz", scale: log2}
clinical: ${SUBTYPE_DATA}/lung/validation/GSE33532_luad_lusc.clinical.tsv
