"""Functional diversity: how varied the traits of each community's species are."""
