#!/usr/bin/env bats
# The example that gates a CI job.
load common

@test "the CI job fails on a slowdown, and writes a summary" {
    step='trace-record --name step -- sleep'
    run -1 "$ROOT/examples/ci-gate.sh" "$step 0" "$step 0.1" slower.md
    grep -q '^### Performance: a step is over 10 % slower' slower.md
    grep -q '^| step | .* | grew | FAIL |' slower.md
    "$ROOT/examples/ci-gate.sh" "$step 0.1" "$step 0" faster.md
    grep -q '^| step | .* | shrank | ok |' faster.md
}

@test "the CI job blames no command when the tools are missing" {
    run -2 env PATH=/nowhere "$ROOT/examples/ci-gate.sh" true true
    [[ $output == *'trace-record is not on PATH'* ]]
}
