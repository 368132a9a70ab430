# Writes simulated patients and glmnet's lasso Cox fits to them. Run in this folder.
library(glmnet)
set.seed(1)
x <- (matrix(rnorm(80 * 10), 80) + rnorm(80) > 0) + 0
time <- ceiling(20 * rexp(80, exp(x[, 1] - x[, 2] + 0.5 * x[, 3])))
status <- rbinom(80, 1, 0.7)
fold <- rep(1:5, 16)
fit <- cv.glmnet(x, cbind(time, status), family = "cox", foldid = fold, thresh = 1e-14)
path <- cbind(penalty = fit$lambda, deviance = fit$cvm, t(as.matrix(fit$glmnet.fit$beta)))
write.csv(cbind(time, status, fold, x), "glmnet_simulated.csv", row.names = FALSE)
write.csv(signif(path[1:30, ], 8), "glmnet_path.csv", row.names = FALSE)
