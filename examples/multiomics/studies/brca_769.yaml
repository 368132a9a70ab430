title: Breast cancer, from Firehose
preset: weslr
discovery: [brca_769]
where: "mrna_averaged_with_normal = 0"   # the others' tumours were averaged with normal tissue
compare_with: [pam50]
gene_sets: ["${SUBTYPE_DATA}/genesets/hallmark.v7.5.1.symbols.gmt"]
profiles:
  mirna_targets: ${SUBTYPE_DATA}/genesets/mirdb_targets.v7.5.1.symbols.gmt.gz
