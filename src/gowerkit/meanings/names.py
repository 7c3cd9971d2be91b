"""What a column's name says."""

import re
from collections.abc import Hashable
from functools import lru_cache

# What pandas calls the levels of an index without names when it saves them, and what Dask does.
UNNAMED_INDEXES = *(f"__index_level_{level}__" for level in range(10)), "__null_dask_index__"


@lru_cache(maxsize=4096)
def words_in(name: Hashable) -> str:
    """In lower case with single spaces between: "DeptID" and "dept_id" both give "dept id"."""
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", str(name)[:200])
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))
