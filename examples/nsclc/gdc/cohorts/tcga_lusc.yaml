# TCGA-LUSC from the Genomic Data Commons (TCGA Research Network): about 2.5 GB of STAR counts.
source: gdc:TCGA-LUSC
group:
  age_group: {column: age, at: 65}
