"""The report: one self-contained HTML page.

`findings` computes it, `pictures` draws it, `template.html` words it, and `report` is the call.
"""
