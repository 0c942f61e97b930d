# For env(1): runs a tool with the faults that the FAULT variables ask for; see inject.c.
INJECTING=("LD_PRELOAD=$TRACEPIPE_BUILD/tests/inject.so" ASAN_OPTIONS=verify_asan_link_order=0)

injected() {
    env "${INJECTING[@]}" "$@"
}
