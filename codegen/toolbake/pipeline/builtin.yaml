# The tools that toolbake itself answers. Every generated package has them as `_builtin`.
description: The tools that a Toolbox answers itself.
defaults: {effect: read, repair: true, max_result_tokens: null}
tools:
  read_result: &read_result
    description: >-
      Read more of a tool result that was cut, without running that tool again.
      Give the handle alone for the next part.
    parameters:
      additionalProperties: false
      required: [handle]
      properties:
        handle:
          type: string
          description: From the note at the cut. It starts with res_.
        fields:
          type: array
          items: {type: string}
          description: Show only these fields of the whole result, such as id or user.name.
        find:
          type: string
          description: Show only the parts of the whole result that hold this text.
  # For a Toolbox in which a tool of the user's has the name above.
  toolbake_read_result: *read_result
