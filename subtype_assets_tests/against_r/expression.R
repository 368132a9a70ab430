# Simulated expression, and what edgeR, limma, sva, GSVA and lme4 make of it. Samples are in rows.
source("recorded.R")
library(edgeR)
set.seed(1)
n <- 24
p <- 200
group <- rep(0:2, c(10, 8, 6))
batch <- rep(c("a", "b", "a", "c", "b"), length.out = n)
means <- exp(rnorm(p, 3.5, 1.8) + outer(rep(c(1.2, 0), c(20, p - 20)), group == 1)
  + outer(rnorm(p, 0, 0.4), batch == "b"))
counts <- matrix(rnbinom(p * n, mu = t(t(means) * runif(n, 0.5, 2)), size = rgamma(p, 4, 0.5)), p)
dimnames(counts) <- list(seq_len(p) - 1, seq_len(n))
keep("counts", t(counts))
keep("group", group)
keep("batch", batch)
logs <- log2(counts[1:60, ] + 1)

reads <- calcNormFactors(DGEList(counts, group = group))
keep("tmm", reads$samples$norm.factors)
keep("log_cpm", t(log2(cpm(reads)[1:10, ] + 1)))

tested <- function(fit, term) {
  found <- topTable(eBayes(fit), term, Inf, sort.by = "none")
  cbind(as.integer(rownames(found)), found[c("logFC", "t", "P.Value", "adj.P.Val")])
}
all <- model.matrix(~ relevel(factor(group), "2"))
rest <- model.matrix(~ I(group == 1))
for (name in c("whole", "holed")) {
  values <- if (name == "holed") replace(logs, counts[1:60, ] %% 11 == 5, NA) else logs
  keep(paste(name, "t rest"), tested(lmFit(values, rest), 2))
  keep(paste(name, "t pair"), tested(lmFit(values, all), 3))
}
keep("f", topTable(eBayes(lmFit(logs, all)), 2:3, Inf, sort.by = "none")[c("F", "P.Value")])
keep("paired t", tested(lmFit(logs[, 11:18] - logs[, 1:8]), 1))

reads <- calcNormFactors(reads[filterByExpr(reads), , keep.lib.sizes = FALSE])
keep("voom rest", tested(lmFit(voom(reads, all), rest), 2))
keep("voom pair", tested(lmFit(voom(reads, all), all), 3))
reads <- estimateTagwiseDisp(estimateCommonDisp(reads))
found <- exactTest(reads, c("2", "1"))$table
keep("exact", cbind(as.integer(rownames(found)), reads$tagwise.dispersion, found[c("logFC", "PValue")]))

varied <- log2(counts[apply(counts, 1, min) > 5, ][1:30, ] + 1)
keep("combat plain", t(sva::ComBat(varied, batch)))
keep("combat reference", t(sva::ComBat(varied, batch, ref.batch = "b")))
keep("combat protected", t(sva::ComBat(varied, batch, all)))

sets <- list(planted = 0:19, mixed = 10:49, few = c(3, 77, 150))
keep("ssgsea", t(GSVA::gsva(counts + 0, lapply(sets, as.character),
  method = "ssgsea", ssgsea.norm = FALSE, verbose = FALSE
)))

# PVCA: each leading component's variance by REML, averaged with the eigenvalues as weights.
parts <- eigen(cor(varied - rowMeans(varied)))
shares <- parts$values / sum(parts$values)
leading <- seq_len(max(3, sum(cumsum(shares) <= 0.6) + 1))
variances <- sapply(leading, function(i) {
  fit <- lme4::lmer(parts$vectors[, i] ~ (1 | group) + (1 | batch) + (1 | group:batch))
  found <- as.data.frame(lme4::VarCorr(fit))
  prop.table(setNames(found$vcov, found$grp)[c("group", "batch", "group:batch", "Residual")])
})
keep("pvca", c(variances %*% prop.table(shares[leading])))
write_kept("expression.json", c("edgeR", "limma", "sva", "GSVA", "lme4"))
