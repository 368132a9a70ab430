# Consensus subtypes of non-small-cell lung cancer: eight learners, aligned and put to a vote.
learners: [kmeans, spectral, hierarchical, som_kmeans, som_spectral, som_hierarchical,
           iclusterplus, snf]
ensemble: vote
