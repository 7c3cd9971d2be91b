# Writes table.csv and the R results that test_against_r.py compares with.
# Run from this folder: Rscript regenerate.R   (needs cluster, FD, ade4 and jsonlite)
suppressMessages({ library(cluster); library(FD); library(ade4); library(jsonlite) })
set.seed(1971)
n <- 24
grades <- c("none", "low", "mid", "high", "top", "unused")
table <- data.frame(
  normal = round(rnorm(n, 50, 20), 3),
  count = rpois(n, 4),
  skewed = round(rlnorm(n), 4),
  constant = 7,
  colour = sample(c("red", "green", "blue", "grey"), n, TRUE),
  coin = rbinom(n, 1, 0.5),
  rare = rbinom(n, 1, 0.3),
  rarer = rbinom(n, 1, 0.2),
  grade = sample(grades[c(1, 2, 4, 5)], n, TRUE, c(1, 4, 2, 2)),
  stars = sample(c(1, 2, 3, 5, 9), n, TRUE),
  month = sample(1:12, n, TRUE),
  seeds = rpois(n, 2) + 1, fruit = rpois(n, 2), insects = rpois(n, 1),
  tag_a = 1 * (seq_len(n) %% 2), tag_b = 1 * (seq_len(n) %% 3 != 1), tag_c = rbinom(n, 1, 0.5)
)
table$tag_c[table$tag_a + table$tag_b == 0] <- 1
write.csv(table, "table.csv", row.names = FALSE)
gappy <- table
for (name in names(table)[2:10]) gappy[sample(n, 4), name] <- NA
write.csv(gappy, "gappy.csv", row.names = FALSE, na = "")

weights <- c(1, 2, 0.5, 1, 3, 0.1, 1.5, 1, 0.7, 4)
results <- list(weights = weights, grades = grades)
for (file in c("table", "gappy")) {
  x <- read.csv(paste0(file, ".csv"), na.strings = "", stringsAsFactors = TRUE)[1:10]
  x$grade <- factor(x$grade, grades, ordered = TRUE)
  y <- x[-4]  # gowdis divides by a constant column's zero range
  y$stars <- ordered(y$stars)
  for (weighted in c("equal", "weighted")) {
    w <- if (weighted == "equal") rep(1, 10) else weights
    key <- function(name) paste(name, file, weighted)
    types <- list(symm = "coin", asymm = c("rare", "rarer"), logratio = "skewed", ordratio = "stars")
    results[[key("daisy")]] <- c(daisy(x, "gower", type = types, weights = w))
    for (ord in c("classic", "metric", "podani"))
      results[[key(ord)]] <- c(gowdis(y, w[-4], asym.bin = 6:7, ord = ord))
  }
}

# ade4 returns the square roots of the circular and Jaccard distances.
squared <- function(block, type, ...) c(dist.ktab(ktab.list.df(list(block)), type, ...))^2
results$circular <- squared(prep.circular(table["month"], 1, 12), "C")
results$tags <- c(dist.binary(table[c("tag_a", "tag_b", "tag_c")], method = 1))^2
diet <- table[c("seeds", "fruit", "insects")]
results$shares <- c(dist.prop(diet / rowSums(diet), method = 1))

# Analyses of daisy's distances on the table with gaps.
d <- daisy(read.csv("gappy.csv", na.strings = "", stringsAsFactors = TRUE)[c(1:3, 5)], "gower")
for (k in 2:4) {
  found <- pam(d, k)
  results[[paste("pam", k)]] <- list(
    labels = unname(found$clustering), loss = found$objective[["swap"]] * n,
    silhouette = silhouette(found$clustering, d)[, "sil_width"]
  )
}
methods <- c(single = "single", complete = "complete", average = "average", weighted = "mcquitty")
for (name in names(methods))
  results[[paste("hclust", name)]] <- c(cophenetic(hclust(d, methods[[name]])))
results[["hclust ward"]] <- c(cophenetic(hclust(sqrt(d), "ward.D2")))
for (root in c(TRUE, FALSE)) {
  found <- cmdscale(if (root) sqrt(d) else d, 3, eig = TRUE)
  results[[paste("cmdscale", root)]] <- list(points = unname(found$points), eigenvalues = found$eig)
}

results$versions <- sapply(c("base", "cluster", "FD", "ade4"), function(p) paste(p, packageVersion(p)))
writeLines(toJSON(results, digits = I(17), na = "null"), "results.json")
