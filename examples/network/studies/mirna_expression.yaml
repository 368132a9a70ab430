# The same cases and clustering as mirna_network, without the network.
title: COPD and ILD in lung microRNA, by expression
preset: consensus
discovery: lgrc
reference: "diagnosis = 'control'"
learners:
  louvain: {components: 6}
compare_with: [diagnosis, published_cluster]
