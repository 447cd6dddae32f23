# yaml-language-server: $schema=../generated/spec.schema.json
source:
  file: source.json
  tools: [find, w*]
  max_depth: 3
  max_description: 200
  returns: false
defaults:
  repair: true
  check_returns: warn
tools:
  find:
    description: Find an order by its number.  # ours
    effect: read
    parameters:
      type: object
      properties:
        id: {type: integer}
  wipe:
    description: Delete every order.
    effect: destructive
    parameters: {type: object}
