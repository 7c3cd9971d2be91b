"""What an editor must catch. mypy checks this file, and fails if an ignore below is not needed."""

import gowerkit as gk

table = {"x": [1, 2]}
distances, indices = gk.nearest(table, k=1, missing="skip", columns={"x": "numeric"})
gk.nearst(table)  # type: ignore[attr-defined]
gk.nearest(table, missing="skp")  # type: ignore[arg-type]
gk.matrix(table, weight=[1])  # type: ignore[call-overload]
gk.fit(table, {"x": "numerical"})  # type: ignore[dict-item]
gk.linkage(table, "avrage")  # type: ignore[arg-type]
