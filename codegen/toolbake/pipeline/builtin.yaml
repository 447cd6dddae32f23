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
  # Each has a spare name, for a Toolbox in which a tool of the user's has the first.
  toolbake_read_result: *read_result

  # Those of a searchable Toolbox. No description names another tool, which may have its spare name.
  search_tools: &search_tools
    description: Find tools for a task. Many more exist than you see, so search before you give up.
    tags: [search]
    parameters:
      additionalProperties: false
      required: [query]
      properties:
        query: {type: string, description: "What you want done, such as: list open orders."}
  toolbake_search_tools: *search_tools
  describe_tool: &describe_tool
    description: Get the whole definition of a tool that you found.
    tags: [search]
    max_result_tokens: 2000
    parameters:
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string}
        part: {type: string, description: "Only this argument, such as body.items."}
  toolbake_describe_tool: *describe_tool
  # The tool that is called decides on repair and approval. The effect is what a client must assume.
  call_tool: &call_tool
    description: Run a tool that you found.
    tags: [search]
    effect: destructive
    repair: false
    timeout: null
    parameters:
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string}
        arguments: {type: object}
  toolbake_call_tool: *call_tool
  call_read_tool: &call_read_tool
    <<: *call_tool
    description: Run a tool that you found, if its effect is read. Prefer this for those.
    effect: read
  toolbake_call_read_tool: *call_read_tool
