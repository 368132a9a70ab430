# Simulated groups that overlap, and what R's packages for clustering make of them.
source("recorded.R")
set.seed(1)
n <- 45
planted <- rep(0:2, c(20, 15, 10))
values <- round(matrix(rnorm(3 * 12, 0, 0.8), 3)[planted + 1, ] + rnorm(n * 12), 4)
keep("values", values)
keep("planted", planted)
distances <- dist(values)

for (linkage in c("ward.D", "ward.D2", "average", "complete")) {
  tree <- hclust(distances, linkage)
  keep(paste(linkage, "heights"), tree$height)
  keep(paste(linkage, "labels"), t(cutree(tree, 2:6)) - 1)
}
labels <- cutree(hclust(distances, "ward.D2"), 4)
keep("silhouettes", cluster::silhouette(labels, distances)[, "sil_width"])
keep("calinski_harabasz", fpc::calinhara(values, labels))
keep("adjusted_rand", mclust::adjustedRandIndex(labels, planted))

# With 5,000 draws the consensus is known to about 0.01, whichever patients are drawn.
pdf(NULL)
for (distance in c("pearson", "euclidean")) {
  found <- ConsensusClusterPlus::ConsensusClusterPlus(t(values), 3, 5000, 0.8, 1, "hc",
    innerLinkage = "ward.D2", finalLinkage = "ward.D2", distance = distance, seed = 1
  )[[3]]
  keep(paste(distance, "consensus"), round(found$consensusMatrix, 3))
  keep(paste(distance, "consensus labels"), found$consensusClass - 1)
}

samples <- t(sapply(c(0, 2.5, 3.5, 6), function(apart) round(rnorm(100) + apart * 1:100 %% 2, 4)))
keep("samples", samples)
keep("dip", t(apply(samples, 1, function(x) unlist(diptest::dip.test(x)[c("statistic", "p.value")]))))
write_kept("clustering.json", c("stats", "cluster", "fpc", "mclust", "ConsensusClusterPlus", "diptest"))
