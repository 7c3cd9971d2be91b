"""The blocks of the manual that the benchmarks write. Each lies between two `<!-- key -->`."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^<!-- (?P<key>[\w.]+) -->\n(?P<text>.*?)^<!-- (?P=key) -->$", re.M | re.S)


def pages(root=ROOT):
    return [root / "README.md", *sorted((root / "docs").glob("*.md"))]


def marked(key, text):
    return f"<!-- {key} -->\n{text}<!-- {key} -->"


def blocks(*paths):
    """Each key's text, in pages or in the saved output of runs. Of two, the later counts."""
    texts = (path.read_text(encoding="utf-8") for path in paths)
    return {found["key"]: found["text"] for text in texts for found in BLOCK.finditer(text)}


def rewrite(texts, root=ROOT):
    """Put each text in the block of its key, on any page that has one."""

    def renewed(found):
        return marked(found["key"], texts.get(found["key"], found["text"]))

    for page in pages(root):
        old = page.read_text(encoding="utf-8")
        if (new := BLOCK.sub(renewed, old)) != old:
            page.write_text(new, encoding="utf-8")


def table_lines(rows):
    """Rows, which are dicts, as Markdown. A row with other headings starts a new table."""
    headings = None
    for row in rows:
        if list(row) != headings:
            headings = list(row)
            yield from ("", f"| {' | '.join(row)} |", "|---" * len(row) + "|")
        yield f"| {' | '.join(map(str, row.values()))} |"


def table_rows(text):
    """The rows of all Markdown tables in a text, as dicts."""
    for table in text.split("\n\n"):
        lines = [line.split(" | ") for line in re.findall(r"^\| (.*) \|$", table, re.M)]
        yield from (dict(zip(lines[0], cells, strict=True)) for cells in lines[1:])
