# Writes panel.csv (simulated) and r.json. Run from the project's root.
suppressMessages({
  library(sandwich); library(fixest); library(lmtest); library(car); library(estimatr); library(jsonlite)
})
set.seed(7)
n <- 240
d <- data.frame(
  a = round(rnorm(n, 12, 3), 2), b = round(rexp(n) * 5 + 0.1, 2), d = rbinom(n, 1, 0.45),
  region = sample(c("east", "north", "south"), n, TRUE),
  firm = c(sample(20, n - 3, TRUE), 21:23), year = sample(2011:2018, n, TRUE),
  w = sample(0:9, n, TRUE), tick = sample(n)
)
d$state <- d$firm %/% 2
d$y <- round(exp(0.5 + 0.08 * d$a + 0.02 * d$b + 0.2 * d$d + sin(d$firm) / 4 + rnorm(n, sd = d$a / 40)), 3)
d$y[sample(n - 3, 5)] <- NA
d$b[sample(n - 3, 6)] <- NA
write.csv(d, "tests/reference/panel.csv", row.names = FALSE, quote = FALSE)

renamed <- function(names) {
  names <- gsub("factor\\(year\\)(\\d+)", "year[\\1]", gsub("region(\\w+)", "region[\\1]", names))
  sub("^I\\(b\\^2\\)$", "b^2", names)
}
in_r <- function(text) as.formula(sub("C(", "factor(", sub("b^2", "I(b^2)", text, fixed = TRUE), fixed = TRUE))
rows_for <- function(text, weighted) {
  kept <- complete.cases(d[all.vars(in_r(text))])
  d[kept & (d$w > 0 | !weighted), ]  # sandwich would count rows of weight zero
}
linear <- function(text, weighted) {
  rows <- rows_for(text, weighted)
  do.call(lm, list(in_r(text), rows, weights = if (weighted) rows$w))
}
case <- function(text, weighted, options, estimates, v, ...) list(
  args = I(c("-f", text, if (weighted) c("--weights", "w"), strsplit(options, " ")[[1]])),
  terms = I(renamed(names(estimates))), estimates = I(unname(estimates)), vcov = unname(unclass(v)[, , drop = FALSE]), ...
)

fits <- list()
for (text in c("log(y) ~ a", "y ~ a + b + b^2 - 1", "log(y) ~ a*region + b:d", "y ~ region*C(year)")) {
  for (weighted in c(FALSE, TRUE)) {
    m <- linear(text, weighted)
    s <- summary(m)
    rows <- rows_for(text, weighted)
    kinds <- list(
      "--se classical" = vcov(m), "--se hc0" = vcovHC(m, "HC0"), "--se hc1" = vcovHC(m, "HC1"),
      "--se hc2" = vcovHC(m, "HC2"), "--se hc3" = vcovHC(m, "HC3"),
      "--cluster firm" = vcovCL(m, rows$firm, type = "HC1"),
      "--se hac --lags 3" = NeweyWest(m, 3, prewhite = FALSE, adjust = TRUE),
      "--se hac --time tick" = NeweyWest(m, 4, order.by = rows$tick, prewhite = FALSE, adjust = TRUE)
    )
    if (grepl("C(", text, fixed = TRUE)) kinds <- kinds[c(1, 3)]
    for (options in names(kinds)) {
      slopes <- setdiff(names(coef(m)), "(Intercept)")
      wald <- linearHypothesis(m, diag(length(coef(m)))[names(coef(m)) %in% slopes, , drop = FALSE], vcov. = kinds[[options]])
      fits[[length(fits) + 1]] <- case(text, weighted, options, coef(m), kinds[[options]], scalars = list(
        n = nobs(m), r_squared = s$r.squared, adj_r_squared = s$adj.r.squared, sigma = s$sigma,
        log_likelihood = as.numeric(logLik(m)), f = wald$F[2]
      ))
    }
  }
}
for (text in c("log(y) ~ a + b", "log(y) ~ a + b | firm", "log(y) ~ a + region | firm + year", "y ~ a + b:d | firm + year + region")) {
  for (weighted in c(FALSE, TRUE)) {
    rows <- rows_for(text, weighted)
    kinds <- list(
      "--se classical" = "iid", "--robust" = "hetero", "--cluster firm" = ~firm, "--cluster state" = ~state,
      "--cluster year" = ~year, "--cluster firm --cluster year" = ~ firm + year, "--cluster state --cluster d" = ~ state + d
    )
    for (options in names(kinds)) {
      m <- suppressWarnings(do.call(feols, list(
        in_r(text), rows, weights = if (weighted) rows$w, vcov = kinds[[options]], fixef.tol = 1e-11, notes = FALSE
      )))
      scalars <- list(n = nobs(m), r_squared = r2(m, "r2")[[1]], adj_r_squared = r2(m, "ar2")[[1]])
      if (grepl("|", text, fixed = TRUE)) scalars$r_squared_within <- r2(m, "wr2")[[1]]
      fits[[length(fits) + 1]] <- case(text, weighted, options, coef(m), vcov(m), scalars = scalars, p = I(unname(pvalue(m))))
    }
  }
}

checked <- function(m, rows, lines, white) {
  tests <- list(
    reset = resettest(m), breusch_pagan = bptest(m), white = bptest(m, white, data = rows), durbin_watson = dwtest(m)
  )
  top <- head(order(-cooks.distance(m)), 3)
  list(
    tests = lapply(tests, function(t) list(statistic = t$statistic[[1]], p = t$p.value[[1]])),
    lines = lines[top], cook = unname(cooks.distance(m)[top]), leverage = unname(hatvalues(m)[top]),
    studentized = unname(rstudent(m)[top])
  )
}
rows <- rows_for("y ~ a + b + d", FALSE)
m <- lm(y ~ a + b + d, rows)
first <- subset(read.csv("sample_data/anscombe.csv"), set == 1)
by_firm <- lm(y ~ a + factor(firm), subset(d, !is.na(y) & firm <= 20))
at <- data.frame(a = c(10, 16), b = c(2, 7), d = c(0, 1))
robust <- vcovHC(m, "HC1")
lin <- lm_lin(y ~ d, ~ a + region, d)
arms <- lm_lin(y ~ region, ~a, d)

write_json(list(
  versions = sapply(c("base", "sandwich", "fixest", "lmtest", "car", "estimatr"), function(p) format(packageVersion(p)), simplify = FALSE),
  fits = fits,
  check = c(checked(m, rows, as.integer(rownames(rows)) + 1, ~ (a + b + d)^2 + I(a^2) + I(b^2)), list(vif = as.list(vif(m)))),
  anscombe = checked(lm(y ~ x, first), first, 2:12, ~ x + I(x^2)),
  check_absorbed = list(reset = resettest(by_firm)$statistic[[1]], cook = max(cooks.distance(by_firm))),
  tests = sapply(c("a = 2*b", "a = 0.5, b + d = 1"), function(text) {
    found <- linearHypothesis(m, strsplit(text, ", ")[[1]], vcov. = robust)
    list(f = found$F[2], p = found$`Pr(>F)`[2])
  }, simplify = FALSE),
  predict = unname(cbind(predict(m, at, interval = "confidence"), predict(m, at, interval = "prediction")[, 2:3])),
  lin = unname(c(coef(lin)["d"], lin$std.error["d"])),
  lin_arms = unname(cbind(coef(arms)[2:3], arms$std.error[2:3]))
), "tests/reference/r.json", digits = 13, auto_unbox = TRUE)
