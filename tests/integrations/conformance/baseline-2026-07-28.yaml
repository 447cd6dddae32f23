# The scenarios that fail, and why. One that starts to pass must be removed.
server:
  # A Toolbox has tools alone: no resources, no prompts, and so nothing to complete.
  - completion-complete
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - sep-2164-resource-not-found
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - input-required-result-non-tool-request
  # Its checks of tools/list pass. These ask for lists of prompts and resources.
  - caching:sep-2549-prompts-list-caching-hints
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints
# Not scored, and failing: the tasks extension, which is not implemented;
# json-schema-2020-12, which wants `$schema` and `$anchor` in a listed schema; and
# http-custom-header-server-validation, as a spec's `x-` keys are never sent.
