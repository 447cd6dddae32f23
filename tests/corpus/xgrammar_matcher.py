"""Runs in xgrammar's own environment. Reads {label: [schema, texts]}, and prints what it refuses."""

import json
import sys

import xgrammar

# With no tokens there are no masks to compute. The options are the defaults, as in vLLM.
compiler = xgrammar.GrammarCompiler(xgrammar.TokenizerInfo([]), max_threads=1)
for label, (schema, texts) in json.load(sys.stdin).items():
    try:
        grammar = compiler.compile_json_schema(json.dumps(schema))
    except RuntimeError as error:
        print(label, "does not compile:", ascii(str(error)))
        continue
    for text in texts:
        matcher = xgrammar.GrammarMatcher(grammar, terminate_without_stop_token=True)
        if not (matcher.accept_string(text) and matcher.is_terminated()):
            print(label, "refuses", ascii(text))
