# ConsensusClusterPlus on each cohort in OUT/cohorts.tsv: Rscript known.R DATA OUT DRAWS

source(file.path(dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "consensus.R"))
arguments <- commandArgs(TRUE)
out <- arguments[2]

cohorts <- fread(file.path(out, "cohorts.tsv"))
for (row in seq_len(nrow(cohorts))) {
  values <- read_matrix(file.path(arguments[1], cohorts$name[row], "matrix.tsv.gz"))
  if (cohorts$scale[row] == "counts") {
    values <- log2(1 + 1e6 * t(t(values) / colSums(values, na.rm = TRUE)))
  }
  values <- values[rowMeans(is.na(values)) <= 0.2, ]
  gaps <- which(is.na(values), arr.ind = TRUE)
  values[gaps] <- matrixStats::rowMedians(values, na.rm = TRUE)[gaps[, 1]]
  labels <- consensus_labels(values, as.integer(arguments[3]), out)
  fwrite(labels, file.path(out, paste0(cohorts$name[row], ".tsv")), sep = "\t")
}
