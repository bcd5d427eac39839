# fixest's sunab() and DK() on sample_data/shops.csv, with some rows left out to unbalance it.
# Run from the project's root.
suppressMessages({library(fixest); library(jsonlite)})
d <- subset(read.csv("sample_data/shops.csv"), (shop * 7 + year * 3) %% 11 != 0)
d$cohort <- ifelse(is.na(d$since), 10000, d$since)

did <- function(options, rows = d, controls = "", effects = "", weights = NULL, vcov = ~shop, plain = rows) {
  fit <- function(term, rows) feols(
    as.formula(paste("sales ~", term, controls, "| shop + year", effects)), rows,
    weights = weights, vcov = vcov, fixef.tol = 1e-11, notes = FALSE
  )
  m <- fit("sunab(cohort, year)", rows)
  events <- aggregate(m, "period")
  # fixest's wald() tests each cohort's own effects. This tests their averages, which are the events.
  cells <- coef(m, agg = FALSE)
  sizes <- colSums(model.matrix(m)[, names(cells)] * if (is.null(weights)) 1 else weights(m)[obs(m)])
  early <- grep("::-", rownames(events), value = TRUE)
  shares <- prop.table(t(sapply(early, function(e) sizes * startsWith(names(cells), paste0(e, ":")))), 1)
  stopifnot(all.equal(drop(shares %*% cells), events[early, 1], check.attributes = FALSE))
  gap <- shares %*% cells
  list(
    options = options, n = nobs(m), att = unname(aggregate(m, "att")[1, c(1, 2, 4)]),
    periods = sub(".*::", "", rownames(events)), events = unname(events[, 1:2]),
    pre_trend = drop(t(gap) %*% solve(shares %*% vcov(m) %*% t(shares), gap)) / length(early),
    two_way = unname(coeftable(fit("delivers", plain))[1, 1:2])
  )
}
adopters <- subset(d, !is.na(since))
late <- subset(d, year >= 2017)
dids <- list(
  did(""),
  did("--x ads --cluster town", controls = "+ ads", vcov = ~town),
  did("--weights ads", weights = ~ads),
  did("--robust", vcov = "hetero"),
  did("--where since>0", transform(subset(adopters, year < 2021), cohort = ifelse(cohort == 2021, 10000, cohort)), plain = adopters),
  did("--where year>=2017", subset(late, cohort > 2017), plain = late)
)

dk <- function(formula, options, vcov, ...) {
  m <- feols(as.formula(formula), d, vcov = vcov, fixef.tol = 1e-11, notes = FALSE, ...)
  list(formula = formula, options = options, vcov = unname(vcov(m)), p = I(unname(pvalue(m))))
}
dks <- list(
  dk("sales ~ ads + delivers", "", DK ~ year),
  dk("sales ~ ads + delivers | shop", "--lags 2 --weights ads", DK(2) ~ year, weights = ~ads),
  dk("sales ~ ads + delivers | shop + year", "--lags 3", DK(3) ~ year),
  dk("sales ~ ads + delivers | town^year", "--lags 0", DK(0) ~ year)
)
write_json(list(did = dids, dk = dks), "tests/reference/panels.json", digits = 13, auto_unbox = TRUE)
