# The scenarios that fail, and why. One that starts to pass must be removed.
server:
  # A Toolbox has tools alone: no resources, no prompts, and so nothing to complete.
  - completion-complete
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  # The protocol has deprecated logging to the client, and a handler's log may hold secrets.
  - logging-set-level
  - tools-call-with-logging
