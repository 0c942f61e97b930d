#!/usr/bin/env bash
# Runs the tests on an arm64 build under qemu-user, with no help from the kernel: each program
# stands behind a script that starts the emulator. Tests tagged "native" cannot run that way:
# they need what qemu lacks (robust futexes, pages wiped at a fork, perf events), a preloaded
# library, a process with its own name and memory, or full speed.
# Usage: arm64-test.sh BUILD BATS-FILE...
set -euo pipefail
build=$1
shift
export QEMU_LD_PREFIX=$build/root
shims=$build/emulated

# shim PROGRAM SCRIPT
shim() {
    printf '#!/bin/sh\nexec %q %q "$@"\n' "$(command -v qemu-aarch64)" "$1" >"$2"
    chmod +x "$2"
}

# Stands in for a compiler: what it links is moved aside, and leaves a script in its place.
# shellcheck disable=SC2317 # the scripts written below call it
cross_compile() {
    local compiler=$1 output='' previous='' argument
    shift
    "$compiler" "$@" || return
    for argument; do
        [[ $argument == -[cES] || $argument == -shared ]] && return
        [[ $previous == -o ]] && output=$argument
        previous=$argument
    done
    [[ -n $output ]] || return 0
    output=$(realpath "$output")
    mkdir -p "$output.arm64"
    mv "$output" "$output.arm64"
    shim "$output.arm64/${output##*/}" "$output"
}

rm -rf "$shims"
mkdir -p "$shims"/{bin,tests,toolchain}
ln -s ../libtracepipe.a "$shims"
for program in "$build"/{bin,tests}/*; do
    shim "$program" "$shims/${program#"$build"/}"
done
# A wrapper such as ccache looks for the compiler on PATH, where it must not find these again.
while read -r name compiler option; do
    printf '#!/usr/bin/env bash\nPATH=%q\n%s\ncross_compile %s %s "$@"\n' \
        "$PATH" "$(declare -f shim cross_compile)" "$compiler" "$option" >"$shims/toolchain/$name"
    chmod +x "$shims/toolchain/$name"
done <<EOF
cc aarch64-linux-gnu-gcc
gcc aarch64-linux-gnu-gcc
c++ aarch64-linux-gnu-g++
g++ aarch64-linux-gnu-g++
clang clang --target=aarch64-linux-gnu
clang++ clang++ --target=aarch64-linux-gnu
EOF
for name in objcopy strip; do
    ln -s "$(command -v aarch64-linux-gnu-$name)" "$shims/toolchain/$name"
done

status=0
for test in "$shims"/tests/*_test; do
    "$test" || status=1
done
PATH=$shims/bin:$shims/toolchain:$PATH TRACEPIPE_BUILD=$shims SANITIZE='' \
    bats --print-output-on-failure --filter-tags '!native' "$@" || status=1
exit $status
