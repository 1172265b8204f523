name: lifecyclelint
description: Fail on goroutines that can get stuck, panic or outlive their owner. Needs Go on PATH.
branding:
  icon: activity
  color: blue

inputs:
  packages:
    description: Package patterns, separated by white space.
    default: ./...
  working-directory:
    description: The module's directory, relative to the workspace.
    default: .
  baseline:
    description: A baseline file, relative to working-directory. Findings in it do not fail the step.
    default: ""
  flags:
    description: More flags, separated by white space, such as "-strict -unjoined=false".
    default: ""
  sarif-file:
    description: Also write SARIF to this file, relative to the workspace. This runs the analysis twice.
    default: ""

runs:
  using: composite
  steps:
    # The action's own checkout is built, so the ref in "uses" pins the linter.
    - name: Build lifecyclelint
      shell: bash
      # The job's settings are meant for its own module, not for a tool that must run here.
      run: >-
        GOTOOLCHAIN=auto GOWORK=off GOFLAGS=-buildvcs=false GOOS= GOARCH=
        go build -C "$GITHUB_ACTION_PATH" -trimpath -o "$RUNNER_TEMP/lifecyclelint-bin/" ./cmd/lifecyclelint

    - name: Run lifecyclelint
      shell: bash
      # Inputs travel in the environment, so that the shell never reads them as code.
      env:
        PACKAGES: ${{ inputs.packages }}
        DIRECTORY: ${{ inputs.working-directory }}
        BASELINE: ${{ inputs.baseline }}
        FLAGS: ${{ inputs.flags }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        set -o noglob
        lint() {
          # shellcheck disable=SC2086 # FLAGS and PACKAGES are lists
          "$RUNNER_TEMP/lifecyclelint-bin/lifecyclelint" -C "$DIRECTORY" -format "$1" \
            ${BASELINE:+-baseline "$BASELINE"} $FLAGS $PACKAGES
        }
        if [ -n "$SARIF_FILE" ]; then
          # Go on after status 1 or 2: the run below reports it.
          lint sarif >"$SARIF_FILE" || [ -f "$SARIF_FILE" ]
        fi
        lint github
