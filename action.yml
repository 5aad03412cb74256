name: poolchaos
description: Runs connection pools through network faults, and posts the verdicts as the job's summary.
inputs:
  arguments:
    description: >-
      What follows `poolchaos`, without --out, as in `run gate --pool pool.json`. Quotes group words; nothing is expanded.
    required: true
  out:
    description: The folder for results and reports.
    default: poolchaos-out
runs:
  using: composite
  steps:
    - id: before
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/ci/action" locate'
    - id: build
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.before.outputs.program }}
        key: ${{ steps.before.outputs.program-key }}
    - id: downloads
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.before.outputs.cache }}
        key: ${{ steps.before.outputs.cache-key }}
        restore-keys: ${{ steps.before.outputs.cache-key }}-
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/ci/action" build'
    - if: steps.build.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.before.outputs.program }}
        key: ${{ steps.before.outputs.program-key }}
    - id: run
      shell: bash
      env:
        POOLCHAOS_ARGUMENTS: ${{ inputs.arguments }}
        POOLCHAOS_OUT: ${{ inputs.out }}
      run: '"$GITHUB_ACTION_PATH/scripts/ci/action" run'
    # A gate that fails has filled the cache as well as one that passes.
    - if: ${{ !cancelled() && steps.run.outputs.cache-key && steps.run.outputs.cache-key != steps.downloads.outputs.cache-matched-key }}
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.before.outputs.cache }}
        key: ${{ steps.run.outputs.cache-key }}
