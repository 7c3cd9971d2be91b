"""Runs the examples of a Markdown page. docs/architecture.md gives the conventions, in "Checks"."""

import io
import re
import shlex
import subprocess
import textwrap
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from matplotlib import pyplot

from gowerkit import GowerWarning
from gowerkit.cli import main

WIDTH = 100
EXAMPLE = re.compile(
    r"""
    (?<!<!--\ not\ run\ -->\n)
    (?P<example>^```(?P<language>python|sh(?=\ngowerkit\ ))\n(?P<code>.*?)^```\n)
    (\n```text\n.*?^```\n)?
    (?P<picture>\n!\[[^]]*\]\((?P<path>[^)]+)\))?
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


def run_page(page, draw=False):
    """The page's text with fresh outputs, and the names that its examples leave."""
    names = {}

    def renewed(found):
        with redirect_stdout(io.StringIO()) as output, redirect_stderr(output):
            if found["language"] == "python":
                run_python(found["code"], names)
            else:
                run_commands(found["code"])
        if found["picture"]:
            check_picture(page.parent / found["path"], draw)
        pyplot.close("all")
        return found["example"] + as_block(output.getvalue()) + (found["picture"] or "")

    return EXAMPLE.sub(renewed, page.read_text(encoding="utf-8")), names


def run_python(code, names):
    with warnings.catch_warnings():
        warnings.simplefilter("always", GowerWarning)
        warnings.showwarning = lambda message, kind, *_: print(f"{kind.__name__}: {message}")
        exec(code, names)


def run_commands(code):
    """In this process, as a new one for each command would take seconds to start."""
    for line in code.replace("\\\n", "").splitlines():
        command, _, most = line.partition(" | head -n ")
        program, *arguments = shlex.split(command, comments=True)
        assert program == "gowerkit", line
        with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as output:
            with redirect_stderr(io.StringIO()) as notes:
                status = main(arguments)
            output.seek(0)
            lines = output.readlines()
        assert status in (0, 3), notes.getvalue()  # 3 is a finding under --check
        print(notes.getvalue(), *lines[: int(most) if most else None], sep="", end="")


def check_picture(path, draw):
    """The picture is the open figure, or else the top of the web page of the same name."""
    web_page = Path(path.stem + ".html").resolve()
    assert pyplot.get_fignums() or web_page.exists(), f"The example does not draw {path.name}."
    if draw and pyplot.get_fignums():
        pyplot.savefig(path, dpi=110, bbox_inches="tight", metadata={"Software": None})
    elif draw:
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--hide-scrollbars"]
        shot = ["--window-size=1050,1120", f"--screenshot={path}", web_page.as_uri()]
        subprocess.run(browser + shot, check=True, capture_output=True)


def as_block(output):
    """Long sentences are wrapped, but not the rows of tables, which have runs of spaces."""
    lines = [
        line.rstrip() if "  " in line else textwrap.fill(line, WIDTH, break_on_hyphens=False)
        for line in output.rstrip().splitlines()
    ]
    return "\n".join(["\n```text", *lines, "```\n"]) if lines else ""
