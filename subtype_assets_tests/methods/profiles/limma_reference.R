# Writes simulated counts and limma's adjusted tests of them. Run in this folder.
library(edgeR)
set.seed(1)
n <- 36
group <- factor(rep(0:2, 12))
batch <- factor(ifelse(runif(n) < 0.25 + 0.25 * as.integer(group == 1), "b", sample(c("a", "c"), n, TRUE)))
age <- round(rnorm(n, 60 + 4 * (group == 2), 8))
means <- exp(rnorm(60, 5, 1.2) + outer(rnorm(60, 0, 0.6), batch == "b") + outer(rnorm(60, 0, 0.02), age - 60)
  + outer(rep(c(1, 0), c(10, 50)), group == 1))
counts <- matrix(rnbinom(60 * n, mu = t(t(means) * runif(n, 0.5, 2)), size = rgamma(60, 4, 0.5)), 60)
logs <- log2(counts + 1)
logs[counts %% 11 == 0] <- NA
logs[1, batch == "c"] <- NA

all <- model.matrix(~ relevel(group, "2") + batch + age)
rest <- model.matrix(~ I(group == 1) + batch + age)
reads <- calcNormFactors(DGEList(counts))
reads <- calcNormFactors(reads[filterByExpr(reads, group = group), , keep.lib.sizes = FALSE])
weighted <- voom(reads, all)
test <- function(name, values, design, term, other) {
  found <- topTable(eBayes(lmFit(values, design)), term, Inf, sort.by = "none")
  data.frame(test = name, other, feature = as.integer(rownames(found)) - 1, signif(found[c("logFC", "t", "P.Value")], 9))
}
write.csv(data.frame(group, batch, age, t(counts)), "limma_simulated.csv", row.names = FALSE, quote = FALSE)
write.csv(rbind(
  test("t", logs, rest, 2, -1), test("t", logs, all, 3, 2),
  test("voom", weighted, rest, 2, -1), test("voom", weighted, all, 3, 2)
), "limma_adjusted.csv", row.names = FALSE, quote = FALSE)
