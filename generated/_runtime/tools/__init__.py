"""Compiled tools and targets, as read from the files that the compiler wrote."""
