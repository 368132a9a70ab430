# Simulated follow-up with ties, and what survival, riskRegression and metafor make of it.
source("recorded.R")
library(survival)
set.seed(1)
n <- 150
group <- sample(c("A", "B", "C"), n, TRUE, c(0.45, 0.35, 0.2))
site <- ifelse(runif(n) < ifelse(group == "A", 0.7, 0.4), "x", "y")
age <- round(rnorm(n, 60, 10))
due <- rexp(n, 0.04 * exp(0.6 * (group == "B") + 0.03 * (age - 60) + 0.4 * (site == "y")))
loss <- runif(n, 3, 60)
time <- ceiling(pmin(due, loss))
event <- as.integer(due <= loss)
for (name in c("group", "site", "age", "time", "event")) keep(name, get(name))
y <- Surv(time, event)

curves <- survfit(y ~ group)
keep("curves", with(summary(curves), cbind(time, n.risk, n.event, surv, std.err, lower, upper)))
keep("medians", summary(curves)$table[, c("records", "events", "median", "0.95LCL", "0.95UCL")])
keep("follow-up", summary(survfit(Surv(time, 1 - event) ~ 1))$table["median"])
keep("rmst", summary(curves, rmean = 30)$table[, c("rmean", "se(rmean)")])

for (kind in c("plain", "stratified")) {
  within <- function(model) if (kind == "plain") model else update(model, ~ . + strata(site))
  put <- function(name, values) keep(paste(kind, name), values)
  cox <- function(model) coxph(within(model), eps = 1e-11)
  test <- survdiff(within(y ~ group))
  put("logrank", c(test$chisq, pchisq(test$chisq, 2, lower.tail = FALSE), rowSums(cbind(test$exp))))
  pairs <- sapply(c("C", "B", "A"), function(out) survdiff(within(y ~ group), subset = group != out)$chisq)
  put("pairs", cbind(pairs, p.adjust(pchisq(pairs, 1, lower.tail = FALSE), "BH")))
  models <- list(additive = y ~ group + age, crossed = y ~ group * I(age - 60))
  for (name in names(models)) {
    fit <- summary(cox(models[[name]]))
    put(name, cbind(fit$conf.int[, -2], fit$coefficients[, 5]))
    put(paste(name, "zph"), cox.zph(cox(models[[name]]))$table)
  }
  put("terms", 2 * (cox(y ~ group + age)$loglik[2] - c(cox(y ~ age)$loglik[2], cox(y ~ group)$loglik[2])))
  fit <- summary(cox(y ~ age))
  put("screen", c(fit$coefficients[c(1, 3, 5)], fit$sctest[3], fit$logtest[3]))
  ranked <- concordance(within(y ~ age), reverse = TRUE)
  put("harrell", c(ranked$concordance, sqrt(ranked$var), colSums(rbind(ranked$count))[1:3]))
}
ranked <- concordance(y ~ age, reverse = TRUE, timewt = "n/G2")
keep("uno", c(ranked$concordance, sqrt(ranked$var)))

fit <- coxph(y ~ age, eps = 1e-11)
keep("risk", coef(fit) * age)
predicted <- c(summary(survfit(fit, data.frame(age)), times = 20.5)$surv)
keep("predicted", predicted)
scores <- riskRegression::Score(list(1 - predicted), Surv(time, event) ~ 1, data.frame(time, event),
  times = 20.5, null.model = FALSE
)
keep("auc", c(scores$AUC$score$AUC, scores$AUC$score$se))
keep("brier", scores$Brier$score$Brier)

se <- round(runif(6, 0.1, 0.4), 3)
keep("se", se)
for (spread in c("alike", "unlike")) {
  log_hr <- round(rnorm(6, 0.3, if (spread == "alike") 0.05 else 0.6), 3)
  keep(paste(spread, "log_hr"), log_hr)
  fits <- lapply(c("FE", "DL"), function(method) metafor::rma(log_hr, sei = se, method = method))
  keep(paste(spread, "pooled"), t(sapply(fits, with, c(exp(c(b, ci.lb, ci.ub)), pval))))
  keep(paste(spread, "heterogeneity"), with(fits[[2]], c(QE, QEp, I2 / 100, tau2)))
}
write_kept("survival.json", c("survival", "riskRegression", "metafor"))
