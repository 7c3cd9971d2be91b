"""Optimal matching, as a minimum-cost flow from recipients to donors.

Rosenbaum (1989), "Optimal matching for observational studies". `match.py` is the call, `solver.py`
sets up the flow, and `shortest_paths.py` solves it. `one_score.py` and `sweep.py` do both sooner
where the rows lie on a line.
"""
