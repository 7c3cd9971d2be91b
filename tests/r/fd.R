# Writes fd.json: the results of FD's dbFD, which test_diversity.py compares with, and the corrected
# and weighted maps for test_pcoa.py. The tables tussock and aravo are under the GPL, so only their
# results are stored. The others are made up here.
# Run from this folder: Rscript fd.R   (needs FD and jsonlite)
suppressMessages({ library(FD); library(jsonlite) })
target <- file.path(getwd(), "fd.json")
setwd(tempdir())  # dbFD leaves a file behind
set.seed(2010)
n <- 20
pick <- function(levels, ...) factor(sample(levels, n, TRUE), levels, ...)
x <- data.frame(
  height = round(rlnorm(n), 3), area = round(runif(n, 5, 40), 2), seed = round(rnorm(n, 9), 3),
  form = pick(c("grass", "herb", "shrub")), pollen = pick(c("wind", "bee", "fly", "self")),
  life = pick(c("annual", "biennial", "perennial"), ordered = TRUE), fixes = rbinom(n, 1, 0.4),
  row.names = sprintf("sp%02d", 1:n)
)
a <- matrix(rpois(8 * n, 6) * rbinom(8 * n, 1, 0.45), 8, dimnames = list(letters[1:8], rownames(x)))
a[1, colSums(a) == 0] <- 1
poor <- a
poor[7:8, ] <- 0
poor[7, 3] <- poor[8, 4:5] <- 2
poor[1, colSums(poor) == 0] <- 1
gappy <- x
for (column in c(1:2, 4:6)) gappy[sample(n, 4), column] <- NA
twins <- x
twins[c(2, 9, 15), ] <- x[c(1, 1, 14), ]

indices <- function(...) {
  found <- suppressWarnings(dbFD(..., calc.CWM = FALSE, messages = FALSE))
  fields <- c(species = "nbsp", rao = "RaoQ", dispersion = "FDis", richness = "FRic",
              evenness = "FEve", divergence = "FDiv", explained = "qual.FRic")
  Filter(Negate(is.null), lapply(fields, function(field) unname(found[[field]])))
}
data(aravo, package = "ade4")
dbfd <- list(
  roots = indices(x[-6], a), three_axes = indices(x[-6], a, m = 3), poor = indices(x[-6], poor),
  ordered = indices(x, a, corr = "cailliez"),
  cailliez = indices(gappy, a, corr = "cailliez"), lingoes = indices(gappy, a, corr = "lingoes"),
  twins = indices(twins, a, corr = "cailliez"), numbers = indices(x[1:3], a),
  zeros_and_ones = indices(x[c(1:3, 7)], a), weighted = indices(x[1:3], a, w = c(1, 2, 4)),
  asymmetric = indices(x, a, asym.bin = 7, corr = "lingoes"), one_number = indices(x[1], a),
  labels = indices(x[4:6], a, corr = "cailliez"),
  tussock = indices(tussock$trait, tussock$abun, corr = "cailliez"),
  aravo = indices(aravo$traits, aravo$spe)
)

d <- gowdis(gappy[-6])
w <- round(runif(n, 1, 5), 2)
map <- function(...) {
  found <- wcmdscale(..., k = 3, eig = TRUE)
  list(points = unname(found$points), eigenvalues = found$eig[1:3], constant = found$ac)
}
maps <- list(
  cailliez = map(d, add = "cailliez"), lingoes = map(d, add = "lingoes"),
  rooted = map(sqrt(d), add = "cailliez"), weighted = map(d, w = w)
)
results <- list(
  version = paste("FD", packageVersion("FD")), names = rownames(x), row_weights = w,
  traits = lapply(list(mixed = x, gappy = gappy, twins = twins), as.list),
  abundances = list(rich = a, poor = poor), dbfd = dbfd, maps = maps
)
writeLines(toJSON(results, digits = I(15), auto_unbox = TRUE, na = "null"), target)
