# The R peers. `Rscript peers.R METHOD` speaks the protocol of contender.py.
# Matrices arrive as features by patients.

outcome <- function(d) survival::Surv(d$time, d$event)
first_cox <- function(x, y) {
  survival::coxph.fit(cbind(x), y, NULL, NULL, NULL, survival::coxph.control(), NULL, "efron", NULL,
                      resid = FALSE)$coefficients
}
expressed <- function(d) {
  reads <- edgeR::DGEList(d$counts, group = d$pair)
  edgeR::calcNormFactors(reads[edgeR::filterByExpr(reads), , keep.lib.sizes = FALSE])
}
moderated <- function(values, d) {
  fit <- limma::eBayes(limma::lmFit(values, cbind(1, 1 - d$pair)))
  limma::topTable(fit, 2, number = Inf, sort.by = "none")$t
}

peers <- list(
  kmeans = function(d) kmeans(t(d$values), d$k, nstart = 10)$cluster,
  hierarchical = function(d) cutree(hclust(dist(t(d$values)), "ward.D2"), d$k),
  som_kmeans = function(d) {
    side <- ceiling(sqrt(5 * sqrt(ncol(d$values))))
    map <- kohonen::som(t(d$values), kohonen::somgrid(side, side), rlen = 5)
    kmeans(map$codes[[1]], d$k, nstart = 10)$cluster[map$unit.classif]
  },
  monti = function(d) {
    pdf(NULL)
    draws <- if (ncol(d$values) < 100) 5 else 500  # few, when warming up
    ConsensusClusterPlus::ConsensusClusterPlus(
      d$values, maxK = d$k, reps = draws, pFeature = 0.8, innerLinkage = "ward.D",
      finalLinkage = "ward.D", seed = 1
    )[[d$k]]$consensusClass
  },
  nmf = function(d) {
    library(NMF)
    as.integer(predict(nmf(d$values[head(order(-apply(d$values, 1, var)), 500), ], d$k, "brunet")))
  },
  tmm = function(d) edgeR::calcNormFactors(d$counts),
  combat = function(d) sva::ComBat(d$values, d$batch)[, 1],
  moderated_t = function(d) moderated(d$values, d),
  voom = function(d) moderated(limma::voom(expressed(d), cbind(1, 1 - d$pair)), d),
  exact_test = function(d) {
    reads <- edgeR::estimateTagwiseDisp(edgeR::estimateCommonDisp(expressed(d)))
    edgeR::exactTest(reads)$table$PValue
  },
  ssgsea = function(d) {
    rownames(d$values) <- genes <- paste0("G", seq_len(nrow(d$values)))
    sets <- apply(d$sets > 0, 2, function(is_member) genes[is_member], simplify = FALSE)
    names(sets) <- seq_along(sets)
    GSVA::gsva(d$values, sets, method = "ssgsea", ssgsea.norm = FALSE, verbose = FALSE)[, 1]
  },
  kaplan_meier = function(d) survival::survfit(outcome(d) ~ 1)$surv,
  logrank = function(d) survival::survdiff(outcome(d) ~ d$classes)$chisq,
  concordance = function(d) survival::concordance(outcome(d) ~ d$values[1, ], reverse = TRUE)$concordance,
  cox_model = function(d) {
    fit <- survival::coxph(outcome(d) ~ t(d$values[1:5, ]), x = TRUE)
    survival::cox.zph(fit, terms = FALSE)
    coef(fit)
  },
  cox_screen = function(d) apply(d$values[1:200, ], 1, first_cox, outcome(d)),
  pair_screen = function(d) {
    genes <- d$values[1:200, ] - rowMeans(d$values[1:200, ])
    y <- outcome(d)
    sapply(2:200, function(gene) first_cox(as.numeric(genes[1, ] > genes[gene, ]), y))
  },
  lasso = function(d) {
    penalties <- exp(seq(log(0.2), log(0.01), length.out = 30))
    path <- glmnet::glmnet(t(d$values[1:50, ]), outcome(d), "cox", lambda = penalties)$beta
    path[, ncol(path)]
  }
)

read_npy <- function(path) {
  stream <- file(path, "rb")
  on.exit(close(stream))
  readBin(stream, "raw", 8)
  header <- rawToChar(readBin(stream, "raw", readBin(stream, "integer", size = 2)))
  shape <- as.integer(strsplit(sub(".*\\((.*)\\).*", "\\1", header), ",")[[1]])
  values <- readBin(stream, "numeric", prod(shape), size = 4)
  if (length(shape) == 2) dim(values) <- rev(shape)
  values
}

peer <- peers[[commandArgs(TRUE)[1]]]
requests <- file("stdin", "r")
while (length(request <- readLines(requests, 2))) {
  paths <- list.files(request[1], "npy$", full.names = TRUE)
  data <- setNames(lapply(paths, read_npy), sub(".npy", "", basename(paths), fixed = TRUE))
  set.seed(1)
  invisible(gc())
  cat("\n@ready\n")
  flush(stdout())
  # R's clock counts milliseconds, so a quick call is timed in batches.
  times <- c()
  spent <- 0
  while (spent < 0.3) {
    calls <- 0
    started <- sum(proc.time()[1:2])
    while ((took <- sum(proc.time()[1:2]) - started) < 0.05) {
      answer <- peer(data)
      calls <- calls + 1
    }
    times <- c(times, took / calls)
    spent <- spent + took
  }
  writeBin(as.numeric(answer), request[2])
  cat("\n@seconds", format(min(times), scientific = FALSE), "@\n")
  flush(stdout())
  rm(data)
}
