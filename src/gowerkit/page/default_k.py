"""The numbers of clusters to try when the user names none."""


def default_k(rows: int) -> range:
    return range(2, max(3, min(9, rows)))
