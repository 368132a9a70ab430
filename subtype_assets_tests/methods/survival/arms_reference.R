# Writes a simulated trial, and what survival, cmprsk and stats make of it. Run in this folder.
library(survival)
library(cmprsk)
set.seed(2)
n <- 300
arm <- sample(c("control", "drug"), n, TRUE)
subtype <- sample(c("A", "B"), n, TRUE, c(0.6, 0.4))
site <- sample(c("x", "y"), n, TRUE)
age <- round(rnorm(n, 60, 10))
marker <- round(exp(rnorm(n) + (subtype == "B")), 3)
gain <- (arm == "drug") * (subtype == "B")
first <- rexp(n, 0.06 * exp(0.5 * (subtype == "B") - 0.7 * gain + 0.03 * (age - 60)))
rival <- rexp(n, 0.015)
span <- pmin(first, rival, runif(n, 10, 50))
status <- ifelse(span == first, 1, ifelse(span == rival, 2, 0))
time <- ceiling(span)
entry <- ifelse(runif(n) < 0.3, floor(runif(n) * time), 0)
responded <- rbinom(n, 1, plogis(-1 + gain + 0.5 * (site == "y")))
baseline <- round(rnorm(n, 60, 15))
change <- round(rnorm(n, 4 * (arm == "drug") - 0.3 * (baseline - 60), 10))
age[sample(n, 30)] <- NA
d <- data.frame(arm, subtype, site, age, marker, entry, time, status, responded, baseline, change)
write.csv(d, "arms_simulated.csv", row.names = FALSE, quote = FALSE, na = "")

found <- list()
d$event <- d$status == 1
d$drug <- as.numeric(d$arm == "drug")
d$lacks_age <- is.na(d$age)
d$age[d$lacks_age] <- 0
z <- qnorm(0.975)
ratio <- function(fit, name) exp(c(coef(fit)[name], confint(fit)[name, ]))
gain_of <- function(full, nested) 2 * as.numeric(logLik(full) - logLik(nested))

for (kind in c("plain", "delayed")) {
  d$start <- d$entry * (kind == "delayed")
  put <- function(name, values) found[[paste(kind, name)]] <<- values
  curves <- survfit(Surv(start, time, event) ~ arm, d)
  put("medians", t(summary(curves)$table[, c("median", "0.95LCL", "0.95UCL")]))
  at <- summary(curves, times = 12)
  put("rates", rbind(at$surv, at$lower, at$upper))
  put("difference", diff(at$surv) + c(0, -z, z) * sqrt(sum(at$std.err^2)))

  cox <- function(terms, data = d) {
    coxph(as.formula(paste("Surv(start, time, event) ~", terms)), data)
  }
  put("overall", ratio(cox("drug + strata(site)"), "drug"))
  put("adjusted", ratio(cox("drug + age + lacks_age + strata(site)"), "drug"))
  fit <- cox("subtype + subtype:drug + age + lacks_age + strata(site)")
  put("adjusted within", c(ratio(fit, "subtypeA:drug"), ratio(fit, "subtypeB:drug")))
  split <- function(cuts) survSplit(Surv(start, time, event) ~ ., d, cut = cuts, episode = "period")
  fit <- cox("factor(period):drug + strata(site)", split(c(4, 12)))
  put("periods", sapply(names(coef(fit)), function(name) ratio(fit, name)))

  # The interaction test: arms as strata, and subtype's own effect in each period.
  count <- min(4, sum(d$event) %/% 60)
  d$rank <- rank(d$marker) / n
  d$quarter <- ceiling(4 * d$rank)
  episodes <- split(quantile(d$time[d$event], seq_len(count - 1) / count))
  episodes$b <- as.numeric(episodes$subtype == "B")
  test <- function(terms) {
    nested <- paste("b:factor(period) +", terms)
    gain_of(cox(paste("I(b * drug) +", nested), episodes), cox(nested, episodes))
  }
  put("interactions", c(
    test("strata(site, arm)"),
    test("age + lacks_age + strata(site, arm)"),
    test("rank:arm + strata(site, arm, quarter)")
  ))

  cells <- summary(survfit(Surv(start, time, event) ~ arm + subtype, d), rmean = 18)$table
  put("restricted", sum(cells[, "rmean"] * c(1, -1, -1, 1))^2 / sum(cells[, "se(rmean)"]^2))
}

found$incidence <- timepoints(cuminc(d$time, d$status, d$arm), 12)$est[1:2]
logistic <- function(terms) glm(as.formula(paste("responded ~", terms)), binomial, d)
found$response <- sapply(c("site", "site + age + lacks_age"), function(terms) {
  gain_of(logistic(paste("arm * subtype +", terms)), logistic(paste("arm + subtype +", terms)))
})
fit <- lm(change ~ drug + baseline, d)
own <- t.test(d$change[d$drug == 1])
found$change <- c(
  own$estimate, own$conf.int, coef(fit)["drug"], confint(fit)["drug", ], coef(summary(fit))["drug", 4]
)
rows <- data.frame(name = rep(names(found), lengths(found)), value = unlist(found))
write.csv(rows, "arms_reference.csv", row.names = FALSE, quote = FALSE)
