# The same cases and clustering as lung_network, without the network.
title: Lung tumours, by expression
preset: consensus
discovery: [tcga_luad, tcga_lusc]
features: {most_variable: 3000}
learners:
  louvain: {components: 6}
compare_with: [histology]
