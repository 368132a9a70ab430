"""The `subtype` command: parse, call `Lake`, print."""
