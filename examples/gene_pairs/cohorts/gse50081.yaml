# Stage I and II adenocarcinomas on U133 Plus 2.0 arrays (Der et al., J Thorac Oncol 2014).
views:
  mrna:
    path: ${SUBTYPE_DATA}/lung/validation/GSE50081_luad.expression.tsv.gz
    scale: log2
clinical: ${SUBTYPE_DATA}/lung/validation/GSE50081_luad.clinical.tsv
group: {stage: stage}
endpoints:
  os: {time: os_years, event: os_event, unit: years}
