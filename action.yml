# docs/reference/workflows.md describes this action. Every value reaches a script through `env`, because the runner
# pastes an expression in `run` into the shell's program. The shell is `sh`, since not every image has bash.
name: whittle check
description: Hold a change to its instruction budgets, and report in the job's summary and on the pull request

inputs:
  base:
    description: The branch, tag or commit to compare with. By default it follows from the event.
    default: ""
  working-directory:
    description: The folder of whittle.toml, relative to the workspace.
    default: .
  arguments:
    description: More arguments for `whittle check`. They are split as a shell would, but no shell runs them.
    default: ""
  key:
    description: Tells apart several checks of one folder, as in a matrix. Each key has its own comment and store.
    default: ""
  comment:
    description: Whether to comment on the pull request, `true` or `false`.
    default: "true"
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  whittle:
    description: The path or command name of a whittle to use. By default the action downloads its own release.
    default: ""
  archive:
    description: The URL of another archive of whittle to use, or its path relative to the workspace.
    default: ""
  archive-sha256:
    description: The SHA-256 checksum that `archive` must have.
    default: ""

outputs:
  status:
    description: The exit status of `whittle check`. It is empty if the action failed before the check.
    value: ${{ steps.check.outputs.status }}
  report:
    description: The path of the report, in Markdown.
    value: ${{ steps.publish.outputs.report }}

runs:
  using: composite
  steps:
    - name: Find Python
      id: python
      shell: sh
      run: '"$GITHUB_ACTION_PATH/action/python_step.sh"'

    # This must come before any `uses`, after which the runner may give that action's repository and ref for ours.
    - name: Choose whittle and find the base
      id: prepare
      shell: sh
      run: '"$ACTION_PYTHON" -BE "$GITHUB_ACTION_PATH/action/prepare_step.py"'
      env:
        ACTION_PYTHON: ${{ steps.python.outputs.path }}
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_ARCHIVE: ${{ inputs.archive }}
        INPUT_ARCHIVE_SHA256: ${{ inputs.archive-sha256 }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_KEY: ${{ inputs.key }}
        INPUT_WHITTLE: ${{ inputs.whittle }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        FETCH_TOKEN: ${{ github.token }}

    - name: Restore whittle
      if: steps.prepare.outputs.whittle-key != ''
      continue-on-error: true
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.prepare.outputs.whittle-cache }}
        key: ${{ steps.prepare.outputs.whittle-key }}

    - name: Unpack whittle
      id: unpack
      if: steps.prepare.outputs.sha256 != ''
      shell: sh
      run: '"$ACTION_PYTHON" -BE "$GITHUB_ACTION_PATH/action/unpack_step.py"'
      env:
        ACTION_PYTHON: ${{ steps.python.outputs.path }}
        ARCHIVE: ${{ inputs.archive || steps.prepare.outputs.release }}
        ARCHIVE_SHA256: ${{ steps.prepare.outputs.sha256 }}
        SCRATCH: ${{ steps.prepare.outputs.scratch }}
        WHITTLE_CACHE: ${{ steps.prepare.outputs.whittle-cache }}

    - name: Build whittle
      id: build
      if: steps.prepare.outputs.why-build != ''
      shell: sh
      run: '"$ACTION_PYTHON" -BE "$GITHUB_ACTION_PATH/action/build_step.py"'
      env:
        ACTION_PYTHON: ${{ steps.python.outputs.path }}
        SCRATCH: ${{ steps.prepare.outputs.scratch }}
        WHITTLE_PREFIX: ${{ steps.prepare.outputs.whittle-cache }}
        WHY_BUILD: ${{ steps.prepare.outputs.why-build }}

    - name: Save whittle
      if: steps.unpack.outputs.downloaded == 'true' || steps.build.outputs.built == 'true'
      continue-on-error: true
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.prepare.outputs.whittle-cache }}
        key: ${{ steps.prepare.outputs.whittle-key }}

    # A cache entry cannot be replaced, so each run saves a new one, and restores the latest for the same base.
    - name: Restore the store
      continue-on-error: true
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.prepare.outputs.store }}
        key: ${{ steps.prepare.outputs.store-key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.prepare.outputs.store-key }}-

    # This step runs the project's build, so it is given no token.
    - name: Check
      id: check
      shell: sh
      run: '"$ACTION_PYTHON" -BE "$GITHUB_ACTION_PATH/action/check_step.py"'
      env:
        ACTION_PYTHON: ${{ steps.python.outputs.path }}
        CHECK_AGAINST: ${{ steps.prepare.outputs.against }}
        CHECK_PROGRAM: ${{ steps.prepare.outputs.whittle }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        SCRATCH: ${{ steps.prepare.outputs.scratch }}

    - name: Save the store
      if: ${{ !cancelled() && steps.check.outputs.status != '' }}
      continue-on-error: true
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.prepare.outputs.store }}
        key: ${{ steps.prepare.outputs.store-key }}-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Report
      id: publish
      if: ${{ !cancelled() && steps.python.outputs.path != '' }}
      continue-on-error: true
      shell: sh
      run: '"$ACTION_PYTHON" -BE "$GITHUB_ACTION_PATH/action/publish_step.py"'
      env:
        ACTION_PYTHON: ${{ steps.python.outputs.path }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_KEY: ${{ inputs.key }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        SCRATCH: ${{ steps.prepare.outputs.scratch }}
