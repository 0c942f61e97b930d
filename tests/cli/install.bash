# Shared by the tests of an installed tracepipe.

# A make that knows nothing of the one that runs the tests.
fresh_make() {
    env -u MAKEFLAGS -u MAKELEVEL make -s "$@"
}

# Makes the build under test, without compiling it again.
make_built() {
    fresh_make -C "$ROOT" -o all BUILD="$TRACEPIPE_BUILD" "$@"
}

# From here on, only the tools and the pkg-config file under the prefix $1 are found.
use_prefix() {
    PATH=$1/bin:${PATH//"$TRACEPIPE_BUILD/bin:"/}
    PKG_CONFIG_PATH=$(dirname "$(find "$1" -name tracepipe.pc)")
    EXAMPLES=$1/share/doc/tracepipe/examples
    export PKG_CONFIG_PATH EXAMPLES
}

# build_example NAME [PKG-CONFIG OPTION]
build_example() {
    # shellcheck disable=SC2046,SC2086
    cc $SANITIZE -Wall -Wextra -Werror -o "$1" "$EXAMPLES/$1.c" \
        $(pkg-config "${@:2}" --cflags --libs tracepipe)
}

# Records the example server, and runs the main job on the trace.
check_main_job() {
    build_example client-server
    trace-record -- ./client-server 20 | trace-sort | trace-slice | trace-fmt --json -o job.json
    trace-stat --strict --tsv job.json | cut -f1,2 | matches -x $'client-server\t1'
    (($(jq '[.traceEvents[] | select(.depth > 0)] | length' job.json) >= 20))
}

check_own_filter() {
    build_example throughput --static
    cat >io.json <<'JSON'
[{"ph":"M","name":"thread_name","pid":1,"args":{"name":"disk"}},
{"ph":"E","ts":5,"pid":1,"args":{"bytes":1000}},
{"ph":"X","name":"idle","ts":6,"dur":1,"pid":1},
{"ph":"B","name":"read","ts":1,"pid":1}]
JSON
    ./throughput io.json | trace-filter --type slice | trace-fmt --fields thread,name,args |
        expect_lines 'disk read {"bytes":1000,"mb_per_s":250}'
}

# The long options that a tool's --help lists, sorted.
options_of() {
    "$1" --help | sed -nE 's/^  (-.,|   ) (--[a-z-]+).*/\2/p' | sort
}
