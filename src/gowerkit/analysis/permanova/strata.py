"""The runs of rows within which groups are shuffled."""

import numpy as np

from ...engine.arrays import Floats, Integers


class Strata:
    """`labels` has a number for each row, in rising order."""

    def __init__(self, labels: Integers) -> None:
        _, self.starts, self.of_row, self.sizes = np.unique(
            labels, return_index=True, return_inverse=True, return_counts=True
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def means(self, columns: Floats) -> Floats:
        return np.asarray(np.add.reduceat(columns, self.starts) / self.sizes[:, None])

    def deviations(self, columns: Floats) -> Floats:
        """From each stratum's mean."""
        return np.asarray(columns - self.means(columns)[self.of_row])

    def span_groups(self, groups: Integers) -> bool:
        """Whether any stratum holds more than one group."""
        return bool(np.diff(groups)[np.diff(self.of_row) == 0].any())
