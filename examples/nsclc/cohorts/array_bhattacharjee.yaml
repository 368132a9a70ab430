# 139 adenocarcinomas on microarrays (Bhattacharjee et al., PNAS 2001).
views:
  mrna: {path: "${SUBTYPE_DATA}/lung/validation/Bhattacharjee2001_luad.expression.tsv.gz", scale: log2}
clinical: ${SUBTYPE_DATA}/lung/validation/Bhattacharjee2001_luad.clinical.tsv
group:
  stage: stage
endpoints:
  os: {time: os_months, event: os_event, unit: months}
