# Usage: Rscript mgcv_surface.R rows.csv out.csv. Fits y on one smooth of all the inputs in each split's training rows,
# and predicts its other rows.
library(mgcv)
files <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(files[1])
inputs <- setdiff(names(rows), c("split", "train", "y"))
predicted <- lapply(split(rows, rows$split), function(part) {
  train <- part[part$train == 1, ]
  k <- min(30, floor(0.6 * nrow(train)), nrow(unique(train[inputs])))
  formula <- as.formula(sprintf("y ~ s(%s, k = %d)", paste(inputs, collapse = ", "), k))
  as.numeric(predict(gam(formula, data = train, method = "REML"), part[part$train == 0, ]))
})
write.csv(data.frame(y = unlist(predicted)), files[2], row.names = FALSE)
