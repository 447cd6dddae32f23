"""Each pass takes a shape and the context, and returns a shape. None names a provider.

A pass may loosen, restate or re-encode a type, but never narrow it: the model must still be able
to write every call that the spec allows.
"""
