# docs/reference/workflows.md describes this action. Every value reaches a script through `env`, because the runner
# pastes an expression in `run` into the shell's program.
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
    description: The path or command name of a whittle to use. By default the action builds its own, and caches that.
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
    - name: Install what the action needs
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/packages.sh" action'

    - name: Find the base
      id: prepare
      shell: bash
      run: python3 -BE "$GITHUB_ACTION_PATH/action/prepare_step.py"
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_KEY: ${{ inputs.key }}
        INPUT_WHITTLE: ${{ inputs.whittle }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        FETCH_TOKEN: ${{ github.token }}

    - name: Restore whittle
      id: restore-whittle
      if: inputs.whittle == ''
      continue-on-error: true
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.prepare.outputs.prefix }}
        key: ${{ steps.prepare.outputs.whittle-key }}

    - name: Build whittle
      id: build
      if: inputs.whittle == ''
      shell: bash
      run: python3 -BE "$GITHUB_ACTION_PATH/action/build_step.py"
      env:
        SCRATCH: ${{ steps.prepare.outputs.scratch }}
        WHITTLE_PREFIX: ${{ steps.prepare.outputs.prefix }}

    - name: Save whittle
      if: steps.build.outputs.built == 'true'
      continue-on-error: true
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.prepare.outputs.prefix }}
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
      shell: bash
      run: python3 -BE "$GITHUB_ACTION_PATH/action/check_step.py"
      env:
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
      if: ${{ !cancelled() }}
      continue-on-error: true
      shell: bash
      run: python3 -BE "$GITHUB_ACTION_PATH/action/publish_step.py"
      env:
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_KEY: ${{ inputs.key }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        SCRATCH: ${{ steps.prepare.outputs.scratch }}
