# 86 adenocarcinomas on microarrays (Beer et al., Nat Med 2002).
views:
  mrna: {path: "${SUBTYPE_DATA}/lung/validation/Beer2002_luad.expression.tsv.gz", scale: log2}
clinical: ${SUBTYPE_DATA}/lung/validation/Beer2002_luad.clinical.tsv
group:
  age_group: {column: age, at: 65}
  stage: stage
endpoints:
  os: {time: os_months, event: os_event, unit: months}
