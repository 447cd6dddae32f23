"""Runs the stages in order: specs to IR, IR to each dialect, both to `{path: text}`."""
