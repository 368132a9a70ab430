# Writes simulated patients, and what survival, cmprsk and stats make of them. Run in this folder.
library(survival)
library(cmprsk)
set.seed(1)
n <- 180
group <- sample(c("A", "B", "C"), n, TRUE, c(0.45, 0.35, 0.2))
site <- ifelse(runif(n) < ifelse(group == "A", 0.7, 0.4), "x", "y")
age <- round(rnorm(n, 60, 10))
entry <- ifelse(runif(n) < ifelse(group == "B", 0.8, 0.3), sample(12, n, TRUE), 0)
first <- rexp(n, 0.04 * exp(0.6 * (group == "B") + 0.03 * (age - 60) + 0.4 * (site == "y")))
rival <- rexp(n, ifelse(group == "C", 0.06, 0.02))
loss <- runif(n, 3, 50)
span <- pmin(first, rival, loss)
status <- ifelse(span == first, 1, ifelse(span == rival, 2, 0))
time <- entry + ceiling(span)  # whole numbers, so that events, censorings and entries tie
responded <- rbinom(n, 1, plogis(-1 + (group == "B") + 0.7 * (site == "y") - 0.03 * (age - 60)))
d <- data.frame(group, site, age, entry, time, status, responded)
write.csv(d, "outcomes_simulated.csv", row.names = FALSE, quote = FALSE)

found <- list()
keep <- function(name, values) found[[name]] <<- paste(signif(c(values), 10), collapse = " ")
at <- c(3, 10, 20, 30)

late <- Surv(entry, time, status == 1) ~ group
curves <- summary(survfit(late, d), times = at)
keep("entry_survival", c(curves$surv, curves$lower, curves$upper))
keep("entry_median", summary(survfit(late, d))$table[, c("median", "0.95LCL")])
keep("entry_at_risk", sapply(at, function(t) sum(entry < t & time >= t)))
keep("entry_logrank", coxph(update(late, ~ . + strata(site)), d, ties = "exact", iter.max = 0)$score)
for (name in c("entry", "cause")) {
  y <- if (name == "entry") Surv(entry, time, status == 1) else Surv(time, status == 1)
  fit <- coxph(y ~ group + age + strata(site), d, eps = 1e-11)
  keep(paste0(name, "_cox"), c(coef(fit), sqrt(diag(vcov(fit)))))
  keep(paste0(name, "_terms"), 2 * (fit$loglik[2] - c(
    coxph(y ~ age + strata(site), d)$loglik[2], coxph(y ~ group + strata(site), d)$loglik[2]
  )))
  ranked <- concordance(y ~ age + strata(site), d, reverse = TRUE)
  keep(paste0(name, "_concordance"), c(ranked$concordance, sqrt(ranked$var)))
  single <- coxph(y ~ age + strata(site), d, eps = 1e-11)
  keep(paste0(name, "_screen"), c(coef(single), sqrt(vcov(single)), single$score))
}
keep("entry_zph", cox.zph(coxph(update(late, ~ . + age), d))$table[, "chisq"])

keep("incidence_cmprsk", t(timepoints(cuminc(time, status, group), at)$est[1:3, ]))
states <- survfit(Surv(time, factor(status)) ~ group, d, conf.type = "log-log")
states <- summary(states, times = at[-1])
keep("incidence_limits", c(states$std.err[, 2], states$lower[, 2], states$upper[, 2]))
states <- survfit(Surv(entry, time, factor(status)) ~ group, d, id = seq_len(n))
keep("incidence_entry", summary(states, times = at)$pstate[, 2])
keep("gray", cuminc(time, status, group)$Tests[1, ])
keep("gray_stratified", cuminc(time, status, group, site)$Tests[1, ])
keep("gray_coarse", cuminc(ceiling(time / 10), status, group, site)$Tests[1, ])
keep("gray_pair", with(d[group != "B", ], cuminc(time, status, group)$Tests[1, ]))

counts <- table(group, 1 - responded)
keep("rates", t(apply(counts, 1, function(row) binom.test(row)$conf.int)))
keep("cmh", unlist(mantelhaen.test(table(group, responded, site))[1:3]))
pair <- mantelhaen.test(table(group, 1 - responded, site)[2:1, , ], correct = FALSE)
keep("odds_ratio", c(pair$estimate, pair$conf.int, pair$p.value))
wilson <- sapply(2:1, function(i) prop.test(counts[i, 1], sum(counts[i, ]), correct = FALSE)$conf.int)
keep("wilson", wilson)
strict <- glm.control(epsilon = 1e-14)
fit <- glm(responded ~ group + age + site, binomial, d, control = strict)
keep("logistic", summary(fit)$coefficients[2:4, 1:2])
keep("logistic_terms", drop1(fit, test = "LRT")$LRT[2:3])
keep("logistic_interaction", deviance(fit) - deviance(update(fit, ~ . + group:age)))
write.csv(data.frame(name = names(found), values = unlist(found)), "outcomes_reference.csv",
  row.names = FALSE, quote = FALSE)
