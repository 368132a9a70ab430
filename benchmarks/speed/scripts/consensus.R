# What both R scripts share: reading, and ConsensusClusterPlus with k chosen by PAC.
# Its defaults are draws of 80% of the patients, Pearson's distance and average linkage.

suppressPackageStartupMessages({
  library(data.table)
  library(ConsensusClusterPlus)
})
setDTthreads(0)

read_matrix <- function(path) as.matrix(fread(cmd = paste("gzip -dc", shQuote(path))), rownames = 1)

consensus_labels <- function(values, draws, out) {
  pdf(file.path(out, "consensus.pdf"))
  on.exit(dev.off())
  fits <- suppressMessages(ConsensusClusterPlus(
    values - matrixStats::rowMedians(values), maxK = 8, reps = draws, seed = 1
  ))[-1]
  ambiguous <- sapply(fits, function(fit) {
    shares <- fit$consensusMatrix[lower.tri(fit$consensusMatrix)]
    mean(shares > 0.1 & shares < 0.9)
  })
  data.table(patient = colnames(values), subtype = fits[[which.min(ambiguous)]]$consensusClass)
}
