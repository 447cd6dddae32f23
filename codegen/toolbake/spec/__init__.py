"""The front end: YAML with positions, to a checked spec, to the IR. It knows no provider.

files     reads each spec once; `structure` and `schema_check` judge it and drop what is wrong
link      resolves references into one graph of named definitions
closing   applies `closed`
values    checks defaults and examples
typing    turns the graph into types
toolset   runs all of these for one file
"""
