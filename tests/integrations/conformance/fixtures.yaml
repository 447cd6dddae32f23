description: The tools that the official MCP conformance suite calls by name.
defaults: {effect: read}
tools:
  test_simple_text: {description: Give text.}
  test_image_content: {description: Give an image.}
  test_audio_content: {description: Give audio.}
  test_embedded_resource: {description: Give a resource.}
  test_multiple_content_types: {description: "Give text, an image and a resource."}
  test_error_handling: {description: Fail.}
  test_tool_with_progress: {description: Report progress.}
  test_logging_tool: {description: Give text and log nothing.}
  test_streaming_elicitation: {description: Ask for a name.}
  test_missing_capability: {description: Ask the client's model.}
  test_sampling:
    description: Ask the client's model.
    parameters: {required: [prompt], properties: {prompt: {type: string}}}
  test_elicitation:
    description: Ask the user.
    parameters: {required: [message], properties: {message: {type: string}}}
  test_elicitation_sep1034_defaults: {description: Show a form with defaults.}
  test_elicitation_sep1330_enums: {description: Show a form with choices.}
  test_input_required_result_elicitation: {description: Ask for a name.}
  test_input_required_result_sampling: {description: Ask the client's model.}
  test_input_required_result_list_roots: {description: Ask for the client's roots.}
  test_input_required_result_multiple_inputs: {description: Ask three things at once.}
  test_input_required_result_multi_round: {description: Ask two things in turn.}
  test_input_required_result_capabilities: {description: Ask the client's model.}
  test_input_required_result_request_state: {description: Run once approved., approval: true}
  test_input_required_result_tampered_state: {description: Run once approved., approval: true}
