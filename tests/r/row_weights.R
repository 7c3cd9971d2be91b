# Writes a small survey and R's weighted results on it, which test_row_weights.py compares with.
# Run from this folder: Rscript row_weights.R   (needs cluster, survey and jsonlite)
suppressMessages({ library(cluster); library(survey); library(jsonlite) })
set.seed(1965)
n <- 40
far <- rep(c(FALSE, TRUE), c(24, 16))
x <- data.frame(
  wage = round(rlnorm(n, 6 + far, 0.25), 2),
  age = round(rnorm(n, 35 + 20 * far, 6), 3),
  job = factor(ifelse(runif(n) < 0.15, "other", ifelse(far, "office", "shop")))
)
weight <- round(runif(n, 0.5, 2) * ifelse(far, 150, 1600), 3)
count <- sample(40, n, replace = TRUE)
distances <- daisy(x, "gower")
tree <- hclust(distances, "average", members = weight)
labels <- cutree(tree, 2)
design <- svydesign(~1, weights = weight, data = cbind(x, cluster = factor(labels)))
median_of <- function(name, part) unname(coef(svyquantile(reformulate(name), part, 0.5, qrule = "hf2")))
parts <- list(design, subset(design, cluster == 1), subset(design, cluster == 2))
copies <- rep(seq_len(n), count)
repeated <- as.dist(as.matrix(distances)[copies, copies])
results <- list(
  version = paste("survey", packageVersion("survey"), "and cluster", packageVersion("cluster")),
  table = as.list(x), weight = weight, count = count,
  average = tree$height, labels = labels,
  ward = tail(hclust(repeated, "ward.D")$height, n - 1),
  totals = unname(coef(svytotal(~cluster, design))),
  wage = sapply(parts, median_of, name = "wage"), age = sapply(parts, median_of, name = "age"),
  shop = sapply(parts, function(part) unname(coef(svymean(~job, part))["jobshop"])),
  mean_wage = unname(coef(svymean(~wage, design))),
  silhouettes = silhouette(labels[copies], repeated)[!duplicated(copies), "sil_width"],
  medoids = copies[pam(repeated, 3, nstart = 20)$id.med]
)
writeLines(toJSON(results, digits = I(17), auto_unbox = TRUE), "row_weights.json")
