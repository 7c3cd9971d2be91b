# Writes designs.csv, and adonis2's tables for it, which test_permanova_terms.py compares with.
# Run from this folder: Rscript adonis2.R   (needs cluster, vegan and jsonlite)
suppressMessages({ library(cluster); library(vegan); library(jsonlite) })
set.seed(2001)
n <- 48
site <- sample(c("north", "south", "west"), n, TRUE, c(0.5, 0.3, 0.2))
soil <- ifelse(runif(n) < 0.3 + 0.4 * (site == "north"), "clay", "sand")
x <- data.frame(
  site, soil,
  crop = ifelse(site == "west", sample(c("oats", "rye"), n, TRUE), sample(c("oats", "rye", "wheat"), n, TRUE)),
  plot = paste0(site, sample(2, n, TRUE)),
  coast = site != "west",
  depth = round(rnorm(n, 10 + 2 * (soil == "clay"), 2), 1),
  year = sample(2019:2022, n, TRUE),
  rain = replace(round(runif(n, 400, 900)), c(3, 17, 40), NA)
)
x$feet <- x$depth * 3.25
x$height <- round(rnorm(n, x$depth / 2 + (site == "south")), 2)
x$yield <- replace(round(rlnorm(n, 0.5 * (soil == "clay")), 2), c(5, 6), NA)
x$colour <- ifelse(runif(n) < 0.2 + 0.4 * (x$crop == "rye"), "grey", sample(c("green", "gold"), n, TRUE))
write.csv(x, "designs.csv", row.names = FALSE, na = "", quote = FALSE)
x <- read.csv("designs.csv", na.strings = "", stringsAsFactors = TRUE)
distances <- daisy(x[c("height", "yield", "colour")], "gower")

formulas <- c(
  "depth", "site + soil", "soil + site + depth", "site * depth", "site * soil * depth",
  "site:soil + depth + site + soil",   # main effects go first
  "site * crop",                       # an empty cell
  "site / plot", "site + plot",        # nested
  "site + coast + soil", "depth + feet + soil",   # aliased
  "site:soil", "site:depth", "soil + soil:depth", "depth * year", "depth:year + soil",
  "factor(year) + soil", "rain * soil"   # gaps in a term
)
results <- list()
for (formula in formulas) for (by in c("terms", "margin")) for (root in c(FALSE, TRUE)) {
  d <- if (root) sqrt(distances) else distances
  found <- adonis2(as.formula(paste("d ~", formula)), x, permutations = 9, by = by, na.action = na.omit)
  results[[length(results) + 1]] <- toJSON(list(
    formula = unbox(formula), marginal = unbox(by == "margin"), sqrt = unbox(root), term = rownames(found),
    df = found$Df, sum_of_squares = found$SumOfSqs, r2 = found$R2, statistic = found$F
  ), digits = I(15), na = "null")
}

# Each two sites on their own rows, given the soil.
pairs <- combn(levels(x$site), 2, function(two) {
  kept <- x$site %in% two
  found <- adonis2(as.dist(as.matrix(distances)[kept, kept]) ~ soil + site, x[kept, ], 9, by = "terms")
  list(sites = two, r2 = unbox(found$R2[2]), statistic = unbox(found$F[2]))
}, simplify = FALSE)
# All 5,040 orders of seven rows.
few <- as.dist(as.matrix(distances)[7:13, 7:13])
exact <- sapply(c("depth", "site"), function(term)
  adonis2(as.formula(paste("few ~", term)), x[7:13, ], allPerms(7, how(maxperm = 9999)))$Pr[1])
p <- c(0.04, 0.001, NA, 0.03, 0.5, 0.03, 0.011)
adjusted <- sapply(c("none", "holm", "bonferroni", "fdr"), p.adjust, p = p, simplify = FALSE)
others <- list(pairs = pairs, exact = lapply(exact, unbox), adjusted = adjusted)
writeLines(c(
  sprintf('{"version": "vegan %s",', packageVersion("vegan")),
  sprintf('"%s": %s,', names(others), sapply(others, toJSON, digits = I(15), na = "null")),
  '"tables": [',
  paste(results, collapse = ",\n"), "]}"
), "adonis2.json")
