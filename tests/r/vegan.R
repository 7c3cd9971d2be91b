# Writes vegan's results on gappy.csv, which test_permanova.py compares with.
# Run from this folder: Rscript vegan.R   (needs cluster, vegan and jsonlite)
suppressMessages({ library(cluster); library(vegan); library(jsonlite) })
set.seed(1971)
x <- read.csv("gappy.csv", na.strings = "", stringsAsFactors = TRUE)
distances <- daisy(x[c(1:3, 5)], "gower")
groupings <- list(two = x$tag_a, three = cut(x$normal + rnorm(24, 0, 40), 3, labels = FALSE))
strata <- rep(1:4, each = 6)
results <- list(strata = strata, version = paste("vegan", packageVersion("vegan")))
for (name in names(groupings)) for (root in c(FALSE, TRUE)) for (blocked in c(FALSE, TRUE)) {
  d <- if (root) sqrt(distances) else distances
  g <- factor(groupings[[name]])
  design <- if (blocked) how(nperm = 19999, blocks = factor(strata)) else how(nperm = 19999)
  test <- adonis2(d ~ g, permutations = design)
  spread <- suppressWarnings(betadisper(d, g, type = "centroid"))
  results[[paste(name, root, blocked)]] <- list(
    labels = groupings[[name]], statistic = test$F[1], r2 = test$R2[1], p = test$`Pr(>F)`[1],
    distances = unname(spread$distances), means = as.vector(spread$group.distances),
    spread_statistic = anova(spread)$`F value`[1]
  )
}
writeLines(toJSON(results, digits = I(17), auto_unbox = TRUE), "vegan.json")
