"""PERMANOVA: whether groups of rows differ more than shuffled groups do."""
