# subtype-WESLR: four multi-view learners, weighted together with the views' neighbour graphs.
# The paper first takes each view's principal components. Here only the ensemble's regression
# does, because moCluster standardises its features, which turns components into noise.
features: {standardise: true}
learners: [mocluster, lracluster, snf, pfa]
ensemble: weslr
min_subtype_size: 10
profiles: {pairwise: true, count_test: exact, preranked: true, ssgsea: true, prediction_index: true}
