# Shared by the tests that make a perf.data; see generate-perf-data.c.

# Builds a program whose code starts at offset 0x1000 of the file, with 0x100 bytes a function.
build() {
    local output=$1 name
    shift
    for name; do
        printf '.globl %s\n.type %s, %%function\n%s: .skip 0x100\n.size %s, 0x100\n' \
            "$name" "$name" "$name" "$name"
    done >code.s
    rm -f "$output"
    cc -shared -nostdlib -Wl,--build-id,-Ttext=0x11000,-zmax-page-size=4096 -o "$output" code.s
}

build_id() {
    readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# Prints the line that maps the code of a program at 0x5000, at a time and for a pid.
map() {
    local offset
    offset=$(readelf -SW "$3" | awk '{ sub(/.*] /, "") } $1 == ".text" { print $4 }')
    echo "mmap $1 $2 0x5000 0x1000 0x$offset $PWD/$3"
}

record() {
    "$TRACEPIPE_BUILD/tests/generate-perf-data" "$@"
}
