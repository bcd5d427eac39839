# The R peers. Arguments: tool, file, formula, errors, by. They print what agree.py reads.
a <- as.list(commandArgs(TRUE))
names(a) <- c("tool", "file", "formula", "errors", "by")
report <- function(table, label = "-") {
  terms <- sub("^fit_|^year::", "", rownames(table))
  terms <- sub(", 1)", ")", sub("^l\\(", "lag(", terms), fixed = TRUE)
  cat(sprintf("%s\t%s\t%.15g\t%.15g\n", label, terms, table[, 1], table[, 2]), sep = "")
}

if (a$tool == "simulate") {
  slopes <- replicate(4000, {
    x <- rnorm(1000, 1)
    coef(summary(lm(1 + 0.5 * x + rnorm(1000) ~ x)))[2, 1:2]
  })
  report(rbind(slope = c(mean(slopes[1, ]), NA)))
} else if (a$tool == "permute") {
  d <- read.csv(a$file)
  observed <- coef(lm(y ~ d, d))[[2]]
  p <- mean(abs(replicate(10000, coef(lm(y ~ sample(d), d))[2])) >= abs(observed))
  report(rbind(ate = c(observed, NA)))
} else if (a$tool == "lm") {
  report(coef(summary(lm(a$formula, read.csv(a$file)))))
} else {
  suppressMessages(library(data.table))
  setDTthreads(0)
  formula <- as.formula(a$formula)
  clusters <- setdiff(strsplit(a$errors, ",")[[1]], c("classical", "robust"))
  panel <- if (grepl("\\b[ld]\\(", a$formula)) c("unit", "year")
  used <- unique(c(all.vars(formula), clusters, panel, setdiff(a$by, "-")))
  read <- function(file) {
    if (file == "-") return(fread("file:///dev/stdin", select = used))
    if (endsWith(file, ".gz")) return(fread(cmd = paste("gzip -dc", shQuote(file)), select = used))
    fread(file, select = used)
  }
  d <- if (dir.exists(a$file)) rbindlist(lapply(dir(a$file, full.names = TRUE), read)) else read(a$file)
  if (a$tool == "data.table") {
    one <- function(y, x) {
      fit <- .lm.fit(cbind(1, x), y)
      variance <- sum(fit$residuals^2) / (length(y) - 2)
      list(term = c("(Intercept)", "x1"), b = fit$coefficients, se = sqrt(variance * diag(chol2inv(fit$qr))))
    }
    fwrite(d[, one(y, x1), keyby = eval(a$by)], sep = "\t", col.names = FALSE, scipen = 100)
  } else {
    suppressMessages(library(fixest))
    setFixest_nthreads(parallel::detectCores())
    vcov <- if (length(clusters)) reformulate(clusters) else c(classical = "iid", robust = "hetero")[[a$errors]]
    staggered <- grepl("sunab", a$formula)
    if (staggered) d[is.na(cohort), cohort := 10000L]
    fit <- feols(formula, d, vcov = vcov, panel.id = panel, lean = !staggered, notes = FALSE)
    if (inherits(fit, "fixest_multi")) {
      for (each in as.list(fit)) report(coeftable(each), deparse(formula(each)[[2]]))
    } else {
      report(coeftable(fit))
    }
    if (staggered) report(rbind(att = aggregate(fit, "att")[1, 1:2]))
  }
}
