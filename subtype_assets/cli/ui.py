"""PLACEHOLDER."""

from subtype_assets.cli.common import commands

app = commands()
