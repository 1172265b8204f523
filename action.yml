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
  all-modules:
    description: If "true", lint every module in and below working-directory, instead of packages.
    default: "false"
  baseline:
    description: A baseline file, relative to working-directory. Findings in it do not fail the step.
    default: ""
  flags:
    description: More flags, separated by white space, such as "-strict -unjoined=false".
    default: ""
  sarif-file:
    description: Also write SARIF to this file, relative to the workspace.
    default: ""
  cache:
    description: If "true", keep the linter's cache between runs.
    default: "true"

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

    # A saved cache never changes, so each commit saves its own, and starts from the latest.
    - name: Restore the cache
      if: inputs.cache == 'true'
      id: restore
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/lifecyclelint-cache
        key: lifecyclelint-${{ runner.os }}-${{ github.job }}-${{ strategy.job-index }}-${{ github.sha }}
        restore-keys: lifecyclelint-${{ runner.os }}-${{ github.job }}-${{ strategy.job-index }}-

    - name: Run lifecyclelint
      shell: bash
      # Inputs travel in the environment, so that the shell never reads them as code.
      env:
        PACKAGES: ${{ inputs.packages }}
        DIRECTORY: ${{ inputs.working-directory }}
        ALL_MODULES: ${{ inputs.all-modules }}
        BASELINE: ${{ inputs.baseline }}
        FLAGS: ${{ inputs.flags }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        set -o noglob
        export LIFECYCLELINT_CACHE="$RUNNER_TEMP/lifecyclelint-cache"
        lint() {
          # shellcheck disable=SC2086 # FLAGS and PACKAGES are lists
          "$RUNNER_TEMP/lifecyclelint-bin/lifecyclelint" -C "$DIRECTORY" -format "$1" \
            -all-modules="${ALL_MODULES:-false}" ${BASELINE:+-baseline "$BASELINE"} $FLAGS $PACKAGES
        }
        if [ -n "$SARIF_FILE" ]; then
          # Go on after status 1 or 2: the run below reports it. A bad flag leaves no log, and so no file.
          : >"$SARIF_FILE"
          lint sarif >"$SARIF_FILE" 2>/dev/null || [ -s "$SARIF_FILE" ] || rm -- "$SARIF_FILE"
        fi
        lint github

    - name: Save the cache
      if: ${{ !cancelled() && steps.restore.outcome == 'success' && steps.restore.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/lifecyclelint-cache
        key: ${{ steps.restore.outputs.cache-primary-key }}
