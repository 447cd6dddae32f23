"""Compares two states of the specs. A change is safe only where that is proved.

summary   all the changes between two projects
revision  the specs folder as git has it
tools     pairs the tools, and judges names, effects and policy
parts     judges a tool's `parameters` or `returns`, by way of:
  gaps      where one type allows a value that another refuses
  examples  a value that shows a gap, checked by both validators
  remarks   descriptions and defaults
targets   new losses, and tokens
"""
