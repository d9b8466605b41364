# Usage: Rscript mgcv.R rows.csv out.csv. Fits y on x1 in each split's training rows, and predicts its other rows.
library(mgcv)
files <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(files[1])
predicted <- lapply(split(rows, rows$split), function(part) {
  train <- part[part$train == 1, ]
  k <- min(30, length(unique(train$x1)) - 1)
  fit <- if (k < 3) lm(y ~ x1, data = train) else gam(y ~ s(x1, bs = "cr", k = k), data = train, method = "REML")
  as.numeric(predict(fit, part[part$train == 0, ]))
})
write.csv(data.frame(y = unlist(predicted)), files[2], row.names = FALSE)
