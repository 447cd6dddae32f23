"""The front end: YAML with positions, to a checked spec, to the IR. It knows no provider.

files        reads each spec once; `structure` and `schema_check` drop and report what is wrong
resolve      resolves references into one graph of named definitions
closing      applies `closed`
values       checks defaults and examples
build_types  turns the graph into types
slots        finds `valueFrom`, `hidden` and `enumFrom`; `offered` takes hidden fields out
toolset      runs all of these for one file
"""
