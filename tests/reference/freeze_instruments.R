# Writes instruments.csv (simulated) and instruments.json. Run from the project's root.
suppressMessages({
  library(AER); library(fixest); library(estimatr); library(sandwich); library(jsonlite)
})
setFixest_notes(FALSE)
set.seed(13)
p <- expand.grid(year = 1:10, firm = 1:36)
n <- nrow(p)
p$state <- (p$firm - 1) %/% 2 + 1
for (name in c("x", "z1", "z2", "z3", "noise")) p[[name]] <- round(rnorm(n), 3)
p$h <- round(rexp(n) + 0.2, 3)
p$judge <- sample(letters[1:5], n, TRUE)
u <- rnorm(n) * (1 + abs(p$z1) / 2) + rnorm(18)[p$state] / 2
p$d <- round(0.6 * p$z1 + 0.4 * p$z2 + 0.3 * p$x + 0.5 * u + sin(p$firm) + rnorm(n), 3)
p$e <- round(0.5 * p$z3 - 0.4 * p$z2 + (p$judge < "c") - 0.4 * u + rnorm(n), 3)
p$plan <- cut(p$e, c(-Inf, -0.3, 1, Inf), c("a", "b", "c"))
p$y <- round(1 + p$x - 0.8 * p$d + 0.3 * p$e + cos(p$firm) + p$year / 5 + u, 3)
write.csv(p, "tests/reference/instruments.csv", row.names = FALSE, quote = FALSE)

# Every test is a regression of its own here, and Hansen's J is two-step GMM with whole matrices.
freeze <- function(x, d, z, effects = "0", weights = NULL, vcov = "iid", options = character()) {
  w <- if (is.null(weights)) rep(1, n) else p[[weights]]
  parts <- function(...) as.formula(paste(...))
  columns <- function(terms) model.matrix(parts("~", x, "+", terms), p)[, -(1:ncol(X)), drop = FALSE]
  X <- model.matrix(parts("~", x), p); D <- columns(d); Z <- columns(z)
  run <- function(outcome, added, tested = added, repair = TRUE) {
    q <- cbind(p, out = as.vector(outcome), setNames(data.frame(added), paste0("a", 1:ncol(added))))
    names <- paste0("a", 1:ncol(added))
    fit <- feols(parts("out ~", x, "+", paste(names, collapse = "+"), "|", effects), q, weights = w, vcov = vcov)
    at <- tail(names, ncol(tested)); b <- coef(fit)[at]
    f <- drop(b %*% solve(vcov(fit, vcov = vcov, vcov_fix = repair)[at, at], b)) / length(b)
    df <- degrees_freedom(fit, "t")
    list(f = f, p = pf(f, length(b), df, lower.tail = FALSE), fit = fit, at = at)
  }
  fit <- feols(parts("y ~", x, "|", effects, "|", d, "~", z), p, weights = w, vcov = vcov)
  first <- lapply(1:ncol(D), function(j) run(D[, j], Z))
  ols <- run(p$y, D)
  dummies <- if (effects == "0") NULL else model.matrix(parts("~", gsub("(\\w+)", "factor(\\1)", effects)), p)
  W <- cbind(if (is.null(dummies)) X else cbind(dummies, X[, -1]))
  within <- function(M) as.matrix(lm.wfit(W, as.matrix(M), w)$residuals)
  Zw <- within(Z); Dw <- within(D); yw <- within(p$y); r <- resid(fit)
  S <- if (identical(vcov, "iid")) crossprod(Zw * sqrt(w)) * sum(w * r^2) / n else {
    meat <- function(g) crossprod(rowsum(Zw * w * r, g))
    ways <- if (is.character(vcov)) NULL else all.vars(vcov)
    if (!length(ways)) meat(1:n) else if (length(ways) == 1) meat(p[[ways]]) else
      meat(p[[ways[1]]]) + meat(p[[ways[2]]]) - meat(paste(p[[ways[1]]], p[[ways[2]]]))
  }
  A <- crossprod(Zw * w, Dw); a <- crossprod(Zw * w, yw)
  g <- a - A %*% solve(t(A) %*% solve(S, A), t(A) %*% solve(S, a))
  ends <- NULL
  if (ncol(D) == 1) {
    gap <- function(b) run(p$y - b * D, Z, repair = FALSE)$p - 0.05
    grid <- coef(fit)[grep("^fit_", names(coef(fit)))] + tan(seq(-1.56, 1.56, length.out = 121))
    signs <- sapply(grid, gap) > 0
    ends <- vapply(which(diff(signs) != 0), function(i) uniroot(gap, grid[i + 0:1], tol = 1e-13)$root, 0)
    ends <- I(c(if (signs[1]) NA, ends, if (tail(signs, 1)) NA))
  }
  list(
    formula = paste("y ~", x, "|", effects, "|", d, "~", z),
    options = I(c(options, if (!is.null(weights)) c("--weights", weights))),
    terms = I(sub("^fit_", "", names(coef(fit)))), estimates = I(unname(coef(fit))),
    vcov = unname(vcov(fit)[, , drop = FALSE]), p = I(unname(pvalue(fit))), ssr = sum(w * r^2),
    first_stage = lapply(first, function(s) list(f = s$f, p = s$p)),
    partial_r_squared = I(sapply(1:ncol(D), function(j) 1 - sum(w * resid(first[[j]]$fit)^2) / sum(w * Dw[, j]^2))),
    endogeneity = run(p$y, cbind(D, sapply(first, function(s) resid(s$fit))), D)[c("f", "p")],
    overidentification = if (ncol(Z) > ncol(D)) drop(t(g) %*% solve(S, g)),
    anderson_rubin = ends, ols = unname(cbind(coef(ols$fit), se(ols$fit))[ols$at, , drop = FALSE])
  )
}
state <- c("--cluster", "state")
fixest <- list(
  classical = freeze("x", "d", "z1 + z2"),
  exact = freeze("x", "d", "z1"),
  robust = freeze("x", "d", "z1 + z2 + z3", vcov = "hetero", options = "--robust"),
  weighted = freeze("x", "d", "z1 + z2", weights = "h"),
  two_terms = freeze("x", "d + e", "z1 + z2 + z3", weights = "h", vcov = "hetero", options = "--robust"),
  effects = freeze("x", "d", "z1 + z2", "firm"),
  clustered = freeze("x", "d", "z1 + z2", "firm + year", "h", ~state, state),
  two_way = freeze("x", "d", "z1 + z2", vcov = ~ firm + year, options = c("--cluster", "firm", "--cluster", "year")),
  categories = freeze("x", "plan", "judge + z3", "year", vcov = ~state, options = state),
  interactions = freeze("x", "d + d:x", "z1 + z2 + z1:x"),
  weak = freeze("x", "d", "noise", vcov = ~state, options = state),
  rays = freeze("x", "d", "noise + year", vcov = "hetero", options = "--robust"),
  invalid = freeze("x", "d", "z1 + z2 + e")
)

model <- ivreg(y ~ x + d + e | x + z1 + z2 + z3, data = p)
report <- summary(model, diagnostics = TRUE)
# Sanderson and Windmeijer's F, from each term's 2SLS residuals on the other.
conditional <- sapply(c("d ~ x + e", "e ~ x + d"), function(text) {
  r <- resid(ivreg(as.formula(paste(text, "| x + z1 + z2 + z3")), data = p))
  anova(lm(r ~ x, p), lm(r ~ x + z1 + z2 + z3, p))$F[2] * 3 / 2
})
aer <- list(
  vcov = unname(vcov(model)), diagnostics = unname(report$diagnostics), conditional_f = unname(conditional),
  r_squared = report$r.squared, adj_r_squared = report$adj.r.squared, sigma = report$sigma,
  f = report$waldtest[1], hac = unname(NeweyWest(model, lag = 3, prewhite = FALSE, adjust = TRUE)),
  hc0 = unname(vcovHC(model, "HC0")),
  hc0_diagnostics = unname(summary(model, vcov. = sandwich, diagnostics = TRUE)$diagnostics[1:3, ])
)
robust <- function(...) {
  fit <- iv_robust(y ~ x + d | x + z1 + z2, p, ...)
  list(vcov = unname(vcov(fit)), p = unname(fit$p.value))
}
estimatr <- list(
  hc2 = robust(se_type = "HC2"), hc3 = robust(se_type = "HC3"),
  cr2 = robust(se_type = "CR2", clusters = p$state)
)
versions <- sapply(c("AER", "fixest", "estimatr"), function(name) as.character(packageVersion(name)))
write_json(list(versions = as.list(versions), fixest = fixest, aer = aer, estimatr = estimatr),
  "tests/reference/instruments.json", digits = NA, auto_unbox = TRUE, null = "null", na = "null")
