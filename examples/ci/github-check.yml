# Gates each pull request. Copy to .github/workflows/, add what your build needs, and set the repository variable
# WHITTLE_DEB_URL to where you keep the package that whittle's `make package` builds.
name: Instruction budget
on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  check:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install whittle and the build's tools
        env:
          WHITTLE_DEB_URL: ${{ vars.WHITTLE_DEB_URL }}
        run: |
          apt-get update && apt-get install -y build-essential curl gh git
          curl -fsSL -o /tmp/whittle.deb "$WHITTLE_DEB_URL" && apt-get install -y /tmp/whittle.deb
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The merge base must be in the clone.
          submodules: recursive
      - uses: actions/cache@v4 # Later pushes find the base measured already.
        with:
          path: .whittle
          key: whittle-${{ github.sha }}
          restore-keys: whittle-
      - run: whittle check --against "origin/$GITHUB_BASE_REF" --markdown /tmp/comment.md
      - name: Report
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          [ -f /tmp/comment.md ] || exit 0
          cat /tmp/comment.md >>"$GITHUB_STEP_SUMMARY"
          gh pr comment "$NUMBER" --edit-last --body-file /tmp/comment.md ||
            gh pr comment "$NUMBER" --body-file /tmp/comment.md ||
            echo "A fork's token cannot comment; the report is in the job's summary."
