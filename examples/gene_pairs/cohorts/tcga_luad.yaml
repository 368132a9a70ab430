# TCGA-LUAD: HTSeq counts of tumours and adjacent normals (TCGA Research Network), with the
# mutation calls of Campbell et al., Nat Genet 2016.
views:
  mrna:
    path: ${SUBTYPE_DATA}/lung/tcga/TCGA-LUAD.htseq_counts.tsv.gz
    scale: counts
    genes: {path: "${SUBTYPE_DATA}/lung/genes_gencode_v22.tsv.gz", symbol: symbol_v36}
samples: ${SUBTYPE_DATA}/lung/tcga/samples.tsv
clinical: ${SUBTYPE_DATA}/lung/tcga/clinical.tsv
endpoints:
  os: {time: os_days, event: os_event, unit: days}
mutations: ${SUBTYPE_DATA}/lung/tcga/TCGA-LUAD-LUSC.campbell2016.maf.gz
