"""Finds the tools that a request is about, for `Toolbox.select` and `Toolbox.searchable`."""
