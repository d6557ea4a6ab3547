# Checked with actionlint. It has never run on GitHub.
name: Audit with tare
description: Checks that an Android app will run and keeps to its budgets, and writes the job's summary.

inputs:
  app:
    description: The APK, bundle or AAR.
    required: true
  tare:
    description: The program's path, if it is not on the PATH.
    default: tare
  arguments:
    description: More arguments for tare audit, one on each line.
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      env:
        APP: ${{ inputs.app }}
        TARE: ${{ inputs.tare }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: '"$GITHUB_ACTION_PATH/audit.sh"'
