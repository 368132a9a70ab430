# Lung counts to subtypes, markers, survival and pathways: Rscript lung.R DATA OUT DRAWS

source(file.path(dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))), "consensus.R"))
suppressPackageStartupMessages({
  library(edgeR)
  library(survival)
})
arguments <- commandArgs(TRUE)
data <- function(path) file.path(arguments[1], path)
out <- arguments[2]
save <- function(table, name) fwrite(table, file.path(out, paste0(name, ".tsv")), sep = "\t")

samples <- fread(data("lung/tcga/samples.tsv"))[one_tumor_per_patient == TRUE]
files <- data(sprintf("lung/tcga/TCGA-%s.htseq_counts.tsv.gz", c("LUAD", "LUSC")))
counts <- do.call(cbind, lapply(files, read_matrix))[, samples$sample_id]
colnames(counts) <- samples$patient_id
counts <- DGEList(counts)
counts <- calcNormFactors(counts[rowMeans(cpm(counts) > 1) >= 0.1, , keep.lib.sizes = FALSE])
values <- cpm(counts, log = TRUE)

variable <- order(-matrixStats::rowMads(values))[1:5000]
labels <- consensus_labels(values[variable, ], as.integer(arguments[3]), out)
save(labels, "labels")

genes <- fread(cmd = paste("gzip -dc", shQuote(data("lung/genes_gencode_v22.tsv.gz"))))
sets <- strsplit(readLines(data("genesets/hallmark.v7.5.1.symbols.gmt")), "\t")
sets <- setNames(lapply(sets, tail, -2), sapply(sets, head, 1))
members <- ids2indices(sets, genes$symbol_v36[match(rownames(values), genes$gene_id)])
markers <- pathways <- list()
for (subtype in unique(labels$subtype)) {
  fit <- eBayes(lmFit(values, cbind(1, labels$subtype == subtype)), trend = TRUE)
  tests <- topTable(fit, coef = 2, number = Inf, sort.by = "none")
  markers[[subtype]] <- data.table(subtype, gene = rownames(tests), effect = tests$logFC, fdr = tests$adj.P.Val)
  found <- cameraPR(tests$t, members)
  pathways[[subtype]] <- data.table(subtype, gene_set = rownames(found), fdr = found$FDR)
}
save(rbindlist(markers), "markers")
save(rbindlist(pathways), "sets")

clinical <- fread(data("lung/tcga/clinical.tsv"), na.strings = "")
clinical <- merge(labels, clinical, by.x = "patient", by.y = "patient_id")
pdf(file.path(out, "survival.pdf"))
save(rbindlist(lapply(c("pfi", "os"), function(endpoint) {
  outcome <- Surv(clinical[[paste0(endpoint, "_days")]], clinical[[paste0(endpoint, "_event")]])
  plot(survfit(outcome ~ subtype, clinical))
  print(coxph(outcome ~ factor(subtype) + histology + sex + age + stage + smoking_status, clinical))
  test <- survdiff(outcome ~ subtype, clinical)
  data.table(endpoint, p_value = pchisq(test$chisq, length(test$n) - 1, lower.tail = FALSE))
})), "survival")

packages <- c("ConsensusClusterPlus", "edgeR", "limma")
versions <- paste(c("R", packages), c(format(getRversion()), sapply(packages, function(name) format(packageVersion(name)))))
blas <- if (grepl("openblas", extSoftVersion()[["BLAS"]])) "OpenBLAS" else basename(extSoftVersion()[["BLAS"]])
writeLines(paste0(toString(c(versions, blas)), "."), file.path(out, "versions.txt"))
