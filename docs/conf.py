"""Sphinx's settings. The pages stay plain Markdown, so the sidebar is made here from the index."""

import inspect
import re
from importlib import import_module
from pathlib import Path

from sphinx.util import logging

import gowerkit

project = "gowerkit"
release = gowerkit.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = f"gowerkit {release}"
html_theme_options = {"light_css_variables": {"code-font-size": "72%"}}  # fits 100 characters
html_show_copyright = False
myst_heading_anchors = 3
default_role = "code"  # docstrings mark names as `name`
autodoc_typehints = "none"  # the docstrings give the types in words
autodoc_member_order = "bysource"
napoleon_custom_sections = [("Attributes", "params_style")]  # so that names can share an entry
toc_object_entries_show_parents = "hide"
napoleon_use_rtype = False

PUBLIC_MODULES = ["gowerkit", "gowerkit.sklearn", "gowerkit.plot", "gowerkit.dask"]


def add_sidebar(app, name, source):
    """Each section of the index becomes a group of the pages that it is the first to link to."""
    if name != "index":
        return
    unlisted = {page.stem for page in Path(app.srcdir).glob("*.md")} - {"index"}
    sections = re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", source[0], re.MULTILINE)
    groups = [(title, re.findall(r"\]\(([\w-]+)\.md", text)) for title, text in sections]
    for title, linked in [*groups, ("More", sorted(unlisted))]:
        pages = [page for page in dict.fromkeys(linked) if page in unlisted]
        unlisted -= set(pages)
        source[0] += "\n".join(
            ["\n```{toctree}", ":hidden:", f":caption: {title}", *pages, "```\n"]
        )


def is_skipped(app, what, name, member, skip, options):
    """The kinds' methods are internal, and scikit-learn documents its own."""
    if not inspect.isfunction(member):
        return None
    module = member.__module__
    return module.startswith("gowerkit.columns") or not module.startswith("gowerkit") or None


def check_reference(app, environment):
    for module in PUBLIC_MODULES:
        for name in import_module(module).__all__:
            if f"{module}.{name}" not in environment.domains["py"].objects:
                logging.getLogger(__name__).warning(f"The API reference lacks {module}.{name}.")


def setup(app):
    gowerkit.__all__.sort(key=lambda name: name[0].isupper())  # the functions come first
    app.connect("autodoc-skip-member", is_skipped)
    app.connect("source-read", add_sidebar)
    app.connect("env-check-consistency", check_reference)
