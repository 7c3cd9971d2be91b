"""Files in and out.

`reading` opens a `file` as one of the `formats`, which gives a `source`: the cells as they were
written. `cells` finds their types. `writing` goes the other way, and `saved` opens saved results.
"""
