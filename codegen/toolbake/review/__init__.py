"""What a reviewer is told of the specs. Nothing here changes them or the generated package.

lint      advice on one state of the specs
diff      what changed since a git revision, and whether it breaks callers
report    one HTML page of tools, targets and token costs
source    where entries and comments stand in a spec's text
costs     tools as each target is sent them
fatal     the errors that leave a file without a meaning
"""
