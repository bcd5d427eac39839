# Writes lags.csv (simulated, with gaps and in no order) and lags.json. Run from the project's root.
suppressMessages({ library(fixest); library(jsonlite) })
set.seed(12)
p <- expand.grid(year = 2001:2012, firm = 1:30)
p <- p[sample(nrow(p), 310), ]
p$x <- round(rnorm(nrow(p)), 3)
p$h <- round(rexp(nrow(p)) + 0.1, 3)
p$y <- round(0.5 * p$x + sin(p$firm) + rnorm(nrow(p)), 3)
p$x[sample(nrow(p), 8)] <- NA
write.csv(p, "tests/reference/lags.csv", row.names = FALSE, quote = FALSE)

models <- c(
  "y ~ lag(x, 0:2)" = "y ~ l(x, 0:2)",
  "diff(y) ~ diff(x) + lag(h)" = "d(y) ~ d(x) + l(h)",
  "y ~ lead(x) + diff(h, 3)" = "y ~ f(x) + d(h, 3)",
  "y ~ lag(y) + lag(log(h), 2) | firm" = "y ~ l(y) + l(log(h), 2) | firm"
)
frozen <- lapply(models, function(text) {
  fit <- feols(as.formula(text), p, panel.id = ~ firm + year, cluster = ~firm, fixef.rm = "singleton", notes = FALSE)
  list(n = nobs(fit), table = unname(cbind(coef(fit), se(fit))))
})
write_json(list(fixest = as.character(packageVersion("fixest")), models = frozen),
  "tests/reference/lags.json", digits = NA, auto_unbox = TRUE)
