"""Importing this runs a small lake, so that processes forked afterwards start at once."""

from tempfile import TemporaryDirectory

from subtype_assets_tests.orchestration.edits import tiny_lake

with TemporaryDirectory() as root:
    tiny_lake(root).run()
