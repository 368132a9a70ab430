# GSE50081: 129 early adenocarcinomas on Affymetrix U133 Plus 2.0 (Der et al., J Thorac Oncol 2014).
views:
  mrna: {path: "${SUBTYPE_DATA}/lung/validation/GSE50081_luad.expression.tsv.gz", scale: log2}
clinical: ${SUBTYPE_DATA}/lung/validation/GSE50081_luad.clinical.tsv
group:
  age_group: {column: age, at: 65}
endpoints:
  os: {time: os_years, event: os_event, unit: years}
