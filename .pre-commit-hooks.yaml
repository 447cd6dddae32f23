# In a monorepo, list a hook once for each project, with `args: [-C, services/support]`.
# `always_run`, because pre-commit passes over a commit that only deletes a spec.
- id: toolbake-check
  name: toolbake check
  description: Fail if the generated package is not what the specs give.
  entry: toolbake check
  language: python
  pass_filenames: false
  always_run: true
- id: toolbake-lint
  name: toolbake lint
  description: Give advice on the specs.
  entry: toolbake lint
  language: python
  pass_filenames: false
  files: '(?i)\.(ya?ml|toml)$'
- id: toolbake-diff
  name: toolbake diff
  description: Fail on a breaking change to a tool.
  entry: toolbake diff
  language: python
  pass_filenames: false
  always_run: true
