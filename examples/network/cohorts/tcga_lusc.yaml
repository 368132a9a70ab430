# TCGA-LUSC: HTSeq counts of tumours and adjacent normals (TCGA Research Network).
views:
  mrna:
    path: ${SUBTYPE_DATA}/lung/tcga/TCGA-LUSC.htseq_counts.tsv.gz
    scale: counts
    genes: {path: "${SUBTYPE_DATA}/lung/genes_gencode_v22.tsv.gz", symbol: symbol_v36}
samples: ${SUBTYPE_DATA}/lung/tcga/samples.tsv
clinical: ${SUBTYPE_DATA}/lung/tcga/clinical.tsv
endpoints:
  pfi: {time: pfi_days, event: pfi_event, unit: days}
