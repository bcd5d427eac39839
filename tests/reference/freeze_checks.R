# The R calls that docs/methods.md names for `check`, on weighted, no-intercept and categorical
# models. Run from the project's root.
suppressMessages({library(lmtest); library(car); library(jsonlite)})
d <- subset(read.csv("tests/reference/panel.csv"), w > 0)

case <- function(text, weighted) {
  d <- na.omit(d[c(all.vars(as.formula(text)), "w")])
  d$v <- if (weighted) d$w else 1
  m <- lm(as.formula(text), d, weights = v)
  x <- model.matrix(m)
  root <- sqrt(d$v)
  fitted <- fitted(m)
  wider <- lm(d$y ~ 0 + x + I(fitted^2) + I(fitted^3), weights = d$v)
  transformed <- lm(I(root * d$y) ~ 0 + I(root * x))
  pagan <- bptest(transformed, ~x)
  inflation <- suppressWarnings(vif(m))
  list(
    formula = text, weighted = weighted,
    reset = anova(lm(d$y ~ 0 + x, weights = d$v), wider)$F[2],
    breusch_pagan = list(statistic = pagan$statistic[[1]], p = pagan$p.value[[1]]),
    durbin_watson = with(dwtest(transformed), list(statistic = statistic[[1]], p = p.value)),
    cook = max(cooks.distance(m)),
    gvif = as.list(if (is.matrix(inflation)) inflation[, 1] else inflation)
  )
}
cases <- list()
for (text in c("y ~ a + b + d", "y ~ 0 + a + b", "y ~ a + b + region")) {
  for (weighted in c(FALSE, TRUE)) cases[[length(cases) + 1]] <- case(text, weighted)
}
write_json(cases, "tests/reference/checks.json", digits = 13, auto_unbox = TRUE)
