# Shared by the tests that build and record programs.
export PROGRAMS=$BATS_TEST_DIRNAME/programs

# build COMPILER OUTPUT ARGUMENT...: links with -ltracepipe and nothing else.
build() {
    # shellcheck disable=SC2086
    "$1" $SANITIZE -I"$ROOT/libtrace/include" -o "${@:2}" -L"$TRACEPIPE_BUILD" -ltracepipe
}

# Repeats a command until it succeeds, for ten seconds at most.
await() {
    for _ in {1..500}; do
        "$@" && return
        sleep 0.02
    done
    return 1
}
