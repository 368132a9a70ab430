# Whole blood of 406 COPDGene participants (GEO GSE158699), in the 28 genes of the package PRANA.
views:
  mrna: {path: "${SUBTYPE_DATA}/casecontrol/copdgene_blood/expression.tsv.gz", scale: log2}
clinical: ${SUBTYPE_DATA}/casecontrol/copdgene_blood/samples.tsv
