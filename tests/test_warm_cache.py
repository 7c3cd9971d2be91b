"""`gowerkit compile` leaves nothing for later.

It runs in a process of its own, which starts with no kernel loaded. That shares the other tests'
cache, so it compiles only what they have not. Run as a script, this file prints what is missing.
"""

import importlib
import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import gowerkit as gk
from gowerkit.cli import main
from gowerkit.engine.jit import KERNELS


def test_compile_reaches_every_kernel_and_every_type():
    run = subprocess.run([sys.executable, __file__], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "never run: []\nleft for later: []\n"), run.stderr
    assert "The compiled code is under" in run.stderr


def every_kind(rows):
    random = np.random.default_rng(1)
    table = pd.DataFrame(random.random((rows, 6), np.float32), columns=list("xabnes"))
    table = table.assign(
        label=random.choice(["p", "q", "r"], rows),
        trait=random.random(rows) < 0.3,
        level=pd.Categorical.from_codes(random.integers(3, size=rows), list("SML"), True),
        day=pd.Timestamp(2020, 1, 1) + pd.to_timedelta(random.integers(10**15, size=rows)),
        tags=[random.choice(900, 5).tolist() for _ in range(rows)],
        words=["".join(random.choice(list("abcdefgh "), 14)) for _ in range(rows)],
    )
    table.loc[::9, ["x", "label"]] = None
    columns = {"trait": "asymmetric", "words": "text", "s": gk.Circular(1)}
    return table, columns | {"mix": gk.Shares(["a", "b"]), "place": gk.Location("n", "e")}


def other_jobs(rows):
    table, columns = every_kind(rows)
    metric = gk.fit(table, columns)
    own, (first, second) = {"metric": metric}, (table[::3], table[1::3])
    groups, weights = np.arange(rows) % 3, table["s"].astype(float) + 1
    gk.condensed(table, dtype=np.float32, **own)
    gk.paired(first[:9], second[:9], **own)
    metric.explain(table.iloc[0], table.iloc[1])
    gk.Index(table, by="level", **own).within(0.1, second, where=table["trait"])
    gk.Index(table, **own).graph(2, connected=True)
    for method in "latent", "kmedoids", "ward", "hdbscan":
        k = None if method == "hdbscan" else 3
        gk.cluster(table, k, method=method, row_weights=weights, **own).predict(first)
    gk.linkage(table, "single", undefined=1, columns=columns)
    gk.silhouette(table, groups, **own)
    gk.pcoa(table, 3, row_weights=weights, **own).transform(first)
    gk.permanova(table.assign(g=groups), terms=["g", "level"], permutations=9, columns=columns)
    gk.outliers(table, **own).top(1)
    gk.impute(table, draw=True, **own)
    gk.fit(table, columns, target=groups)
    gk.match(first[:20], second, 2, caliper=0.9, **own)
    gk.duplicates(first.assign(code=groups[::3] + 10**7), second.assign(code=1), columns=columns)
    gk.drift(first, second, **own)
    gk.leaks(first, second, table[2::3], **own)


def signatures():
    return {(each.py_func.__name__, str(own)) for each in KERNELS for own in each.signatures}


if __name__ == "__main__":
    assert main(["compile"]) == 0
    root = Path(gk.__file__).parent
    for file in root.rglob("*.py"):
        if re.search(r"^@\w*kernel$", file.read_text(encoding="utf-8"), re.MULTILINE):
            importlib.import_module(".".join(file.relative_to(root.parent).with_suffix("").parts))
    print("never run:", [each.py_func.__name__ for each in KERNELS if not each.signatures])
    compiled = signatures()
    warnings.simplefilter("ignore")
    other_jobs(int(sys.argv[1]) if sys.argv[1:] else 150)
    print("left for later:", sorted(signatures() - compiled))
