"""Each pass takes a shape and the context, and gives a shape. None names a provider.

A pass may loosen, restate or re-encode. It never narrows: every call that the spec allows stays
one that a model can write.
"""
