"""How far two values agree, on one scale for every column: Fellegi and Sunter's comparison."""

import numpy as np
from numpy.typing import NDArray

Levels = NDArray[np.uint8]

MISSING = 0  # in either row
EQUAL = 1
LETTER_SLIP, DIGIT_SLIP = 2, 3  # one typing slip apart
CONTAINED = 4  # each word of one text is in the other, perhaps shortened or mistyped
SWAPPED = 5  # equal to the other row's value in another column
FIRST_BAND = 6  # from here on, ever less alike
BANDS = 7
LEVELS = FIRST_BAND + BANDS
