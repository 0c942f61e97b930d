# Shared by the tests of the built tools, which `make test` puts on PATH.
bats_require_minimum_version 1.5.0
export ROOT=$BATS_TEST_DIRNAME/../..
# No test may download debug files.
unset DEBUGINFOD_URLS
# What other programs leave in TMPDIR goes when bats removes its own folder.
export TMPDIR=$BATS_RUN_TMPDIR
export DATA=$BATS_TEST_DIRNAME/data

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    set -o pipefail
}

# Compares standard input with the lines given, showing tabs as spaces.
expect_lines() {
    diff <(printf '%s\n' "$@") <(tr '\t' ' ')
}

# Compares standard input with what the command prints. Unlike `diff <(a) <(b)`, which passes when
# both sides fail alike, `a | expect_same b` fails if either does, or if they print nothing.
expect_same() {
    local expected
    expected=$(mktemp "$BATS_FILE_TMPDIR/expected.XXXXXX")
    "$@" >"$expected" </dev/null || return
    [[ -s $expected ]] || {
        echo "$* printed nothing" >&2
        return 1
    }
    diff "$expected" -
}

# Fails unless the first argument holds the second.
expect_in() {
    [[ $1 == *"$2"* ]] || {
        printf 'expected "%s" in:\n%s\n' "$2" "$1" >&2
        return 1
    }
}

# Like grep -q, but reads to the end, so that pipefail never sees its producer die of SIGPIPE.
matches() {
    grep --count "$@" >/dev/null
}

# Turns the text on standard input into protobuf; see generate-protobuf.c.
assemble() {
    "$TRACEPIPE_BUILD/tests/generate-protobuf"
}
