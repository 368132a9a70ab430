"""Sphinx's settings for the manual: `make docs`."""

from importlib.metadata import version as installed

project = "subtype-assets"
release = installed(project)
root_doc = "contents"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_heading_anchors = 4  # so that links to headings are the same here and on GitHub
default_role = "literal"  # docstrings put code between single backticks
smartquotes = False  # it would turn --option into a dash

autodoc_member_order = "alphabetical"
autodoc_preserve_defaults = True
autodoc_typehints = "none"
napoleon_custom_sections = [("Attributes", "params_style")]  # which may share a description
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_copy_source = False
html_show_copyright = False
html_show_search_summary = False  # a browser cannot fetch them from a folder
