"""The front end: YAML with positions, to a checked spec, to the IR. It knows no provider.

files        reads each spec once; `structure` drops and reports what the tables in `keys` forbid
resolve      resolves references into one graph of named definitions
closing      applies `closed`
values       checks defaults and examples
build_types  turns the graph into types
slots        finds `valueFrom`, `hidden` and `enumFrom`, and takes hidden fields out
tool         makes each ToolSpec; `http` checks its route
cases        checks `cases` against the tools that they name
toolset      runs all of these for one file
"""
