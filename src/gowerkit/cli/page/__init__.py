"""The report: one self-contained HTML page. `findings` computes it and `sections` words it."""
