# Gates each pull request, and comments on it. Copy to .github/workflows/, put whittle's repository and a release's tag
# in place of OWNER/whittle@REVISION, and add what your build needs. docs/reference/workflows.md has the inputs.
name: Instruction budget
on:
  pull_request:
  merge_group:
  push:
    branches: [main] # Pull requests then find their base measured already.

permissions:
  contents: read
  pull-requests: write

concurrency: # The report on an older push must not replace that on a newer one.
  group: whittle-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm # Any image that has git and builds your project will do.
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          submodules: recursive
      - uses: OWNER/whittle@REVISION
