"""Compares two versions of the specs. A change is called safe only where that is proved.

Start at summary.py. It pairs the tools (tools.py), compares their schemas (schemas.py, which asks
subtyping.py whether one allows all that the other does), their guards, their Python names, and
their JSON on each target (targets.py).
"""
