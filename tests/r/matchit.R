# Writes study.csv, a simulated study, and MatchIt's results on it, for test_balance.py.
# Run from this folder: Rscript matchit.R   (needs MatchIt, optmatch and jsonlite)
suppressMessages({ library(MatchIt); library(jsonlite) })
set.seed(1)
people <- function(n, treat, oldest, regions, married, pay) data.frame(
  treat = treat, age = sample(18:oldest, n, TRUE), school = rbinom(n, 16, 0.7),
  region = sample(c("city", "town", "village"), n, TRUE, regions), married = rbinom(n, 1, married),
  pay = round(rbinom(n, 1, 0.7) * rlnorm(n, pay, 0.7), 2)
)
study <- rbind(people(60, 1, 45, c(8, 1, 1), 0.2, 8), people(150, 0, 60, c(2, 2, 6), 0.5, 8.6))
write.csv(study, "study.csv", row.names = FALSE, quote = FALSE)
study <- read.csv("study.csv", stringsAsFactors = TRUE)
# Neither varies among the treated, so their differences take the pooled standard deviation.
study$over50 <- as.numeric(study$age > 50)
study$past50 <- pmax(study$age - 50, 0)
model <- treat ~ age + school + region + married + pay
treated <- sum(study$treat)
designs <- list(
  pairs = list(),
  two_each = list(ratio = 2),
  reused = list(ratio = 3, replace = TRUE),
  uneven = list(ratio = 3, replace = TRUE, caliper = c(age = 1, school = 0.5), std.caliper = FALSE),
  too_few = list(ratio = 2, caliper = c(age = 1), std.caliper = FALSE)
)
results <- list(version = paste("MatchIt", packageVersion("MatchIt")))
for (name in names(designs)) {
  m <- suppressWarnings(do.call(matchit, c(list(model, study), designs[[name]])))
  s <- summary(m, addlvariables = c("over50", "past50"), data = study)
  fields <- c("Means Treated", "Means Control", "Std. Mean Diff.", "Var. Ratio")
  lines <- get_matches(m, data = study)
  once <- match.data(m, data = study)
  indices <- matrix(as.integer(m$match.matrix) - treated - 1, treated)
  results[[name]] <- list(
    indices = ifelse(is.na(indices), -1, indices), covariates = rownames(s$sum.all)[-1],
    before = unname(s$sum.all[-1, fields]), after = unname(s$sum.matched[-1, fields]),
    lines = list(row = as.integer(lines$id) - 1, pair = as.integer(lines$subclass),
                 weight = lines$weights),
    once = list(row = as.integer(rownames(once)) - 1, weight = once$weights,
                has_pairs = !is.null(once$subclass))
  )
}
options(optmatch_max_problem_size = Inf)
m <- matchit(model, study, method = "optimal", ratio = 2, tol = 1e-8)
apart <- m$distance[seq_len(treated)] - matrix(m$distance[as.integer(m$match.matrix)], treated)
results$optimal <- list(scores = unname(m$distance), total = sum(abs(apart)))
writeLines(toJSON(results, digits = I(13), auto_unbox = TRUE, na = "null"), "matchit.json")
