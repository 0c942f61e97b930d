# Shared by the sweeps, which `make test` samples and `make test-slow` runs in full (SAMPLED=0).
load ../faults/inject
load ../faults/inputs

export SAMPLED=${SAMPLED:-1}

setup_file() {
    export IN=$BATS_FILE_TMPDIR/in MANY=$BATS_FILE_TMPDIR/many.json HOME=$BATS_FILE_TMPDIR
    mkdir "$IN"
    (cd "$IN" && make_inputs)
    "$TRACEPIPE_BUILD/tests/generate-json" shuffled 3000 >"$MANY"
}

# tally COUNT WHAT: shows how much a full sweep tried.
tally() {
    ((SAMPLED)) || echo "# $*" >&3
}

# faults 'KIND...' TOOL [ARGUMENT...]: sweeps each kind of fault, of which one at least must fire.
faults() {
    local kind count total=0
    for kind in $1; do
        count=$("$ROOT/tests/faults/sweep-faults.sh" "$kind" "${@:2}")
        total=$((total + count))
    done
    tally $total "faults ($1) in $2"
    ((total > 0))
}

# damage cut|flip FILE: leaves the outcome for each byte in the file "outcomes".
damage() {
    "$TRACEPIPE_BUILD/tests/sweep-damage" "$1" $((SAMPLED ? ${STRIDE:-7} : 1)) "$2" >outcomes
    tally "$(wc -l <outcomes)" "inputs ($1) from ${2##*/}"
    [ -s outcomes ]
}

# none_where CONDITION: fails with the outcomes that meet it. It is awk, over these variables.
none_where() {
    awk '{ at = $1; status = $2; events = $3; is_told = NF > 3 }
        '"$1"' { print; found = 1 } { before = events } END { exit found }' outcomes
}
