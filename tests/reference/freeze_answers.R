# Writes answers.csv (simulated) and answers.json. Run from the project's root.
suppressMessages({ library(car); library(marginaleffects); library(sandwich); library(fixest); library(jsonlite) })
set.seed(14)
n <- 180
d <- data.frame(
  a = round(runif(n, 1, 9), 2), b = round(rexp(n) + 0.5, 2), d = rbinom(n, 1, 0.4), z = round(rnorm(n), 2),
  region = sample(c("east", "north", "west"), n, TRUE), firm = sample(15, n, TRUE), w = sample(4, n, TRUE)
)
d$e <- round(d$z + rnorm(n), 2)
d$y <- round(with(d, a - 0.08 * a^2 + log(b) + d * a / 3 + (region == "west") * b + e / 2 + sin(firm) + rnorm(n) * b), 3)
write.csv(d, "tests/reference/answers.csv", row.names = FALSE, quote = FALSE)

# car's deltaMethod, under three covariances. Keys are olscli's spellings.
m <- lm(y ~ a * d + I(a^2) + log(b), d)
b <- setNames(coef(m), c("one", "a", "d", "a2", "lb", "ad"))
covariances <- list(
  "--se classical" = vcov(m), "--se hc3" = vcovHC(m, "HC3"), "--cluster firm" = vcovCL(m, ~firm, type = "HC1")
)
expressions <- c(
  "a + d:a" = "a + ad", "-a / (2 * a^2)" = "-a / (2 * a2)", "100 * (exp(d) - 1)" = "100 * (exp(d) - 1)",
  "sqrt(a) * log(log(b)) + a^log(b)" = "sqrt(a) * log(lb) + a^lb"
)
delta <- lapply(covariances, function(v) {
  dimnames(v) <- list(names(b), names(b))
  lapply(expressions, function(text) unname(unlist(deltaMethod(b, text, vcov. = v)[1:2])))
})
t <- (b[["a"]] - 0.5) / sqrt(vcov(m)[2, 2])
one_sided <- list("a > 0.5" = pt(t, df.residual(m), lower.tail = FALSE), "a < 0.5" = pt(t, df.residual(m)))

# marginaleffects' avg_slopes, whose derivatives are numerical. A margin is linear in the
# coefficients, so a long step in them is exact, and keeps rounding out of the standard errors.
table <- function(fit, ...) {
  s <- avg_slopes(fit, numderiv = list("fdcenter", eps = 0.1), eps = 1e-4, ...)
  level <- sub(" - .*", "", s$contrast)
  setNames(Map(c, s$estimate, s$std.error), ifelse(s$term == "region", paste0("region[", level, "]"), s$term))
}
wide <- y ~ a * d + I(a^2) + log(b) * region
case <- function(arguments, found) list(arguments = I(arguments), margins = found)
text <- "y ~ a*d + a^2 + log(b)*region"
margins <- list(
  case(text, table(lm(wide, d))),
  case(c(text, "--se", "hc3"), table(lm(wide, d), vcov = "HC3")),
  case(c(text, "--weights", "w", "--robust"), table(lm(wide, d, weights = w), vcov = "HC1")),
  case(c(text, "--frequency", "w"), table(lm(wide, d[rep(1:n, d$w), ]))),
  case(c(text, "--at", "a=2,region=west"), table(lm(wide, d), newdata = transform(d, a = 2, region = "west"))),
  case("y ~ a*d*region + sqrt(a):b", table(lm(y ~ a * d * region + sqrt(a):b, d))),
  case("y ~ I(a/b) + log(a + b) + exp(z/2):d", table(lm(y ~ I(a / b) + log(a + b) + exp(z / 2):d, d))),
  case(c("y ~ I(a/b) + log(a + b)", "--at", "b=2"), table(lm(y ~ I(a / b) + log(a + b), d), newdata = transform(d, b = 2))),
  case(c("y ~ a*region + a^2 | firm", "--cluster", "firm"), table(feols(y ~ a * region + I(a^2) | firm, d, cluster = ~firm))),
  case(c("y ~ d | e + e:d ~ z + z:d", "--term", "e,d"), table(AER::ivreg(y ~ d + e + e:d | d + z + z:d, data = d), variables = c("e", "d")))
)
versions <- sapply(c("car", "marginaleffects", "sandwich", "fixest", "AER"), function(p) as.character(packageVersion(p)), simplify = FALSE)
write_json(list(versions = versions, delta = delta, one_sided = one_sided, margins = margins),
  "tests/reference/answers.json", digits = NA, auto_unbox = TRUE)
