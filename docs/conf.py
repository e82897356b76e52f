"""Settings of the manual. Build it with `python -m sphinx -W docs docs/_build`."""

import re
from importlib import metadata

project = "skptg"
author = "The skptg developers"
project_copyright = author
release = metadata.version(project)

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]
html_theme = "furo"
html_title = f"{project} {release}"

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

# Docstrings put names between single backticks, and state their types in words.
default_role = "code"
autodoc_typehints = "none"
autodoc_default_options = {"members": True, "member-order": "bysource"}
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
# Without this, a fitted attribute such as table_ is shown without its underscore.
strip_signature_backslash = True
toc_object_entries_show_parents = "hide"


def _skip_metadata_routing(app, what, name, member, skip, options):
    """Leave out the methods that scikit-learn generates, which link to its own manual."""
    return True if re.fullmatch(r"set_\w+_request", name) else None


def _escape_fitted_names(app, what, name, member, options, lines):
    """Keep a shape such as (n_features_in_,) from being read as a reST link."""
    for index, line in enumerate(lines):
        if line.startswith((":type ", ":vartype ")):
            lines[index] = re.sub(r"(?<=\w)_(?=[,)])", r"\\_", line)


def setup(app):
    """Fit scikit-learn's conventions to autodoc."""
    app.connect("autodoc-skip-member", _skip_metadata_routing)
    app.connect("autodoc-process-docstring", _escape_fitted_names, priority=900)
