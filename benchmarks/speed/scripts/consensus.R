# What both R scripts share: reading, and ConsensusClusterPlus with k chosen by PAC.

suppressPackageStartupMessages({
  library(data.table)
  library(ConsensusClusterPlus)
})
setDTthreads(0)

read_matrix <- function(path) as.matrix(fread(cmd = paste("gzip -dc", shQuote(path))), rownames = 1)

consensus_labels <- function(values, draws, out, linkage) {
  pdf(file.path(out, "consensus.pdf"))
  on.exit(dev.off())
  fits <- suppressMessages(ConsensusClusterPlus(
    values - matrixStats::rowMedians(values), maxK = 8, reps = draws, pItem = 0.8, seed = 1,
    clusterAlg = "hc", distance = "pearson", innerLinkage = linkage, finalLinkage = linkage
  ))[-1]
  ambiguous <- sapply(fits, function(fit) {
    shares <- fit$consensusMatrix[lower.tri(fit$consensusMatrix)]
    mean(shares > 0.1 & shares < 0.9)
  })
  data.table(patient = colnames(values), subtype = fits[[which.min(ambiguous)]]$consensusClass)
}
