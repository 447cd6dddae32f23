"""Advice on specs that compile. A rule is a function from tools or parameters to findings.

advice      runs the rules, then silences, merges and sorts what they found
parameters  lists a tool's parameters at every depth
wording     descriptions that are missing or long
enums       descriptions that list what should be an enum
risks       strings bound for a shell, SQL or a path
similar     tools that a model may mix up
structure   nesting, effects and the token budget
silence     `# toolbake: ignore[...]` comments
"""
