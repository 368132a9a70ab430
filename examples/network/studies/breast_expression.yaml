# The same cases and clustering as breast_network, without the network.
title: Breast tumours, by expression
preset: consensus
discovery: tcga_brca
learners:
  louvain: {components: 6}
compare_with: [er_status, pam50]
