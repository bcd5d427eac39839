# The R peers. Arguments: tool, file, y, xs, effects, errors, by (lists are comma-separated).
# Prints the first slope and its standard error.
a <- as.list(commandArgs(TRUE))
names(a) <- c("tool", "file", "y", "x", "effects", "errors", "by")
split <- function(text) setdiff(strsplit(text, ",")[[1]], "-")
x <- split(a$x)
effects <- split(a$effects)
formula <- paste(a$y, "~", paste(x, collapse = "+"))
report <- function(values) cat(sprintf("%.15g", values), "\n")

if (a$tool == "simulate") {
  report(mean(replicate(4000, {
    x <- rnorm(1000, 1)
    coef(summary(lm(1 + 0.5 * x + rnorm(1000) ~ x)))[2, 1:2]
  })[1, ]))
} else if (a$tool == "permute") {
  d <- read.csv(a$file)
  observed <- coef(lm(y ~ d, d))[2]
  p <- mean(abs(replicate(10000, coef(lm(y ~ sample(d), d))[2])) >= abs(observed))
  report(observed)
} else if (a$tool == "lm") {
  report(coef(summary(lm(formula, read.csv(a$file))))[2, 1:2])
} else {
  suppressMessages(library(data.table))
  setDTthreads(0)
  clusters <- if (a$errors %in% c("classical", "robust")) NULL else split(a$errors)
  used <- unique(c(all.vars(as.formula(formula)), effects, clusters, split(a$by)))
  read <- function(file) {
    if (file == "-") return(fread("file:///dev/stdin", select = used))
    if (endsWith(file, ".gz")) return(fread(cmd = paste("gzip -dc", shQuote(file)), select = used))
    fread(file, select = used)
  }
  d <- if (dir.exists(a$file)) rbindlist(lapply(dir(a$file, full.names = TRUE), read)) else read(a$file)
  if (a$tool == "data.table") {
    one <- function(y, x) {
      fit <- .lm.fit(cbind(1, x), y)
      variance <- sum(fit$residuals^2) / (length(y) - ncol(x) - 1)
      list(b = fit$coefficients, se = sqrt(variance * diag(chol2inv(fit$qr))))
    }
    call <- str2lang(sprintf("one(%s, cbind(%s))", a$y, a$x))
    fits <- d[, eval(call), keyby = eval(a$by)]
    report(c(fits$b[2], fits$se[2]))
  } else {
    suppressMessages(library(fixest))
    setFixest_nthreads(parallel::detectCores())
    if (length(effects)) formula <- paste(formula, "|", paste(effects, collapse = "+"))
    vcov <- if (length(clusters)) reformulate(clusters) else c(classical = "iid", robust = "hetero")[[a$errors]]
    fit <- feols(as.formula(formula), d, vcov = vcov, lean = TRUE, notes = FALSE)
    report(coeftable(fit)[x[1], 1:2])
  }
}
