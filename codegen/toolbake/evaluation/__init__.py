"""Asks a model the specs' cases, and judges its calls. No handler runs.

tools     compiles one revision's specs, and puts their tools in a Toolbox
replies   sends each request once, waits on a rate limit, and keeps the reply
asking    holds one case's conversation, or gives its prompt to search alone
judging   holds the calls of an answer against the case
run       asks all cases, several at once
scores    rates, intervals, and the comparison of two revisions
results   the format of the results; `junit` writes them for CI
"""
