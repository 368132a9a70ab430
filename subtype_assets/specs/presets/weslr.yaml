# subtype-WESLR: four multi-view learners, weighted together with the views' neighbour graphs.
features: {standardise: true, variance_share: 0.95}
learners: [mocluster, lracluster, snf, pfa]
ensemble: weslr
min_subtype_size: 10
profiles: {pairwise: true, count_test: exact, preranked: true, ssgsea: true, prediction_index: true}
