# Writes trial.csv (simulated) and trial.json, from estimatr. Run from the project's root.
suppressMessages({ library(estimatr); library(jsonlite) })
set.seed(21)
d <- expand.grid(year = 1:5, unit = 1:72)
d$school <- rep(1:24, rep(c(2, 2, 3, 5), 6)[sample(24)])[d$unit]
d$state <- c(1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 9, 10, 11)[d$school]
d <- d[sample(nrow(d), 330), ]
d <- d[ave(d$year, d$unit, FUN = length) > 1, ]
n <- nrow(d)
d$district <- (d$school - 1) %/% 6  # six schools
d$pair <- (d$school - 1) %/% 2      # two schools
d$program <- d$school %% 2          # assigned by school
d$coached <- rbinom(n, 1, 0.3 + 0.1 * d$district)
d$x <- round(rnorm(n) + sin(d$state), 3)
d$z <- round(d$x + rnorm(n), 3)
d$w <- round(rexp(n) * 40 + 5, 1)
d$size <- d$unit %% 7 + 1
d$y <- round(8 + 0.5 * d$x + 0.4 * d$program + cos(d$unit) + d$district + rnorm(n) * (1 + d$coached), 3)
write.csv(d, "tests/reference/trial.csv", row.names = FALSE, quote = FALSE)

rows <- function(fit, terms = seq_along(coef(fit))) {
  unname(cbind(coef(fit), fit$std.error, fit$df, fit$p.value, fit$conf.low)[terms, , drop = FALSE])
}
cr2 <- function(formula, terms = c("x", "coached"), weights = NULL) {
  d$by <- if (is.null(weights)) NULL else d[[weights]]
  fit <- if (is.null(weights)) lm_robust(formula, d, clusters = state) else lm_robust(formula, d, by, clusters = state)
  rows(fit, terms)
}
effect <- function(...) rows(difference_in_means(..., data = d))[1, ]
frozen <- list(
  estimatr = as.character(packageVersion("estimatr")),
  cr2 = list(
    "y ~ x + coached" = cr2(y ~ x + coached, 1:3),
    "y ~ 0 + x + coached" = cr2(y ~ 0 + x + coached),
    "y ~ x + C(year)" = cr2(y ~ x + factor(year), 1:6),
    "y ~ x + coached | unit" = cr2(y ~ x + coached + factor(unit)),
    "y ~ x + coached | year" = cr2(y ~ x + coached + factor(year)),
    "y ~ x + coached | unit + year" = cr2(y ~ x + coached + factor(unit) + factor(year))
  ),
  weighted = list(
    "y ~ x + coached" = cr2(y ~ x + coached, 1:3, "w"),
    "y ~ x + coached | year" = cr2(y ~ x + coached + factor(year), weights = "w"),
    "y ~ x + coached | state" = cr2(y ~ x + coached + factor(state), weights = "w"),
    "y ~ x + coached | unit + year" = cr2(y ~ x + coached + factor(unit) + factor(year), weights = "w")
  ),
  by_size = list("y ~ x + coached | unit" = cr2(y ~ x + coached + factor(unit), weights = "size")),
  sum = rows(lm_robust(y ~ x + I(coached - x), d, clusters = state), "x")[1, ],
  f = unname(lm_robust(y ~ x + coached, d, clusters = state)$fstatistic),
  instruments = rows(iv_robust(y ~ coached + x | coached + z, d, clusters = state)),
  ate = list(
    "program --cluster school" = effect(y ~ program, clusters = school),
    "program --cluster school --x x" = rows(lm_lin(y ~ program, ~x, d, clusters = school), 2)[1, ],
    "coached --blocks district" = effect(y ~ coached, blocks = district),
    "coached --blocks district --weights w" = effect(y ~ coached, blocks = district, weights = w),
    "program --blocks district --cluster school" = effect(y ~ program, blocks = district, clusters = school),
    "program --blocks district --cluster school --weights w" =
      effect(y ~ program, blocks = district, clusters = school, weights = w),
    "program --blocks pair --cluster school" = effect(y ~ program, blocks = pair, clusters = school)
  )
)
write_json(frozen, "tests/reference/trial.json", digits = NA, auto_unbox = TRUE)
