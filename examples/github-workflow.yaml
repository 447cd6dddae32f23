# Copy to .github/workflows/tools.yaml.
name: Tools
on: pull_request
permissions:
  contents: read

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      # This checks out the pull request merged into its base, so HEAD^1 is the base.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install the version of toolbake that the project pins
        run: pip install -r requirements-dev.txt

      - name: The generated package is current
        run: toolbake check --format github
      - name: Advice
        if: ${{ !cancelled() }}
        run: toolbake lint --format github
      - name: Breaking changes
        if: ${{ !cancelled() }}
        # A label accepts them. Add it, then push again.
        continue-on-error: ${{ contains(github.event.pull_request.labels.*.name, 'breaking') }}
        run: |
          toolbake diff --against HEAD^1 | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
          toolbake diff --against HEAD^1 --format github

      - name: Report
        if: ${{ !cancelled() }}
        run: toolbake report
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: tool-report
          path: toolbake-report.html
