"""What the benchmarks write into the manual. No benchmark is run here."""

import ast

from benchmarks import scores, summary
from benchmarks.__main__ import run
from benchmarks.pages import ROOT, blocks, pages, rewrite, table_rows


def made_up():
    """Made-up errors."""
    cases = {"won": [[0.1, 0.2], [0.3, 0.2]], "lost": [[0.5, float("nan")], [0.4, float("nan")]]}
    for heading in scores.UNTUNED, scores.TUNED:
        yield from scores.compared(heading, cases.items(), ["ours", "peer"], [".2f", ".0%"], min)


def test_saved_output_renews_a_page_with_every_row_and_its_winner(tmp_path, capsys):
    page, saved = tmp_path / "README.md", tmp_path / "run.txt"
    page.write_text("Before\n<!-- a.b -->\nold\n<!-- a.b -->\n<!-- c -->\nkept\n<!-- c -->\n")
    text = run("a.b", made_up)
    saved.write_text(capsys.readouterr().out + "<!-- cut.short -->\nHalf a table\n")
    rewrite(blocks(saved), tmp_path)
    assert blocks(page) == {"a.b": text, "c": "kept\n"}
    rows = list(table_rows(text))
    assert [next(iter(row)) for row in rows] == 3 * [scores.UNTUNED] + 3 * [scores.TUNED]
    assert [list(row.values()) for row in rows[:3]] == [
        ["won", "**0.10**, **20%**", "0.30, **20%**"],
        ["lost", "0.50", "**0.40**"],
        ["Mean", "**0.30**, **20%**", "0.35, **20%**"],
    ]


def test_ratios_leave_out_targets_and_other_columns():
    text = (
        "| Faster by | Over a tenth | Small |\n|---|---|---|\n"
        "| 1,200× (misses 2000×) | 12.0× | 2.5 s, 0.50× (misses 1×) faster |\n"
    )
    assert summary.ratios(text) == [1200, 0.5]


def test_every_block_of_the_manual_has_a_benchmark_that_writes_it():
    shown = blocks(*pages())
    assert set(summary.JOBS) <= set(shown)
    for suite, name in (key.split(".") for key in shown if "." in key):
        module = ast.parse((ROOT / "benchmarks" / f"{suite}.py").read_text(encoding="utf-8"))
        assert name in {getattr(node, "name", None) for node in module.body}, (suite, name)
