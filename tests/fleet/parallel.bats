#!/usr/bin/env bats
# examples/fleet-parallel.sh, against an sshd that listens on loopback and knows one throwaway key.
# shellcheck disable=SC2154 # bats sets stderr.
load fleet

# An sshd that root starts needs a user and a folder on the system to drop its privileges into. So
# two preloaded libraries tell this one that it is an ordinary user, "worker".
start_sshd() {
    local id=20000
    echo "worker:x:$id:$id::$PWD:/bin/sh" >passwd
    echo "worker:x:$id:" >group
    cat >sshd-config <<END
ListenAddress 127.0.0.1:$1
HostKey $PWD/host-key
PidFile $PWD/sshd.pid
AuthorizedKeysFile $PWD/key.pub
AllowUsers worker
AuthenticationMethods publickey
DisableForwarding yes
StrictModes no
SetEnv PATH=$PWD/bin:$TRACEPIPE_BUILD/bin:/usr/bin:/bin
END
    env LD_PRELOAD='libuid_wrapper.so libnss_wrapper.so' UID_WRAPPER=1 \
        UID_WRAPPER_INITIAL_{R,E,S}{U,G}ID=$id \
        NSS_WRAPPER_PASSWD="$PWD/passwd" NSS_WRAPPER_GROUP="$PWD/group" \
        "$FLEET_ENV/bin/sshd" -E "$PWD/sshd.log" -f "$PWD/sshd-config" 3>&-
}

setup_file() {
    make_fleet
    make_doomed_tool "$PWD/bin" '^sshd-session: '
    for key in key host-key; do "$FLEET_ENV/bin/ssh-keygen" -q -t ed25519 -N '' -f $key; done
    port=$((20000 + RANDOM % 10000))
    while ss -Hltn "sport = :$port" | grep -q .; do port=$((port + 1)); done
    start_sshd $port
    timeout 20 sh -c 'until [ -s sshd.pid ]; do sleep 0.1; done' || { cat sshd.log && return 1; }

    echo "[127.0.0.1]:$port $(<host-key.pub)" >known-hosts
    cat >ssh-config <<END
Host down
    ProxyCommand false
Host *
    HostName 127.0.0.1
    Port $port
    User worker
    IdentityFile $PWD/key
    IdentityAgent none
    IdentitiesOnly yes
    UserKnownHostsFile $PWD/known-hosts
    BatchMode yes
END
    export PARALLEL_SSH="$FLEET_ENV/bin/ssh -F $PWD/ssh-config" PARALLEL_HOME=$PWD
}

teardown_file() {
    [ ! -s "$BATS_FILE_TMPDIR/sshd.pid" ] || kill "$(<"$BATS_FILE_TMPDIR/sshd.pid")"
}

# fleet 'HOST...' LIST TOOL [OPTION...]
fleet() {
    tr ' ' '\n' <<<"$1" >hosts
    "$ROOT/examples/fleet-parallel.sh" hosts "$BATS_FILE_TMPDIR/$2" "${@:3}"
}

@test "statistics and call trees over ssh are those of one process" {
    fleet 'one two' whole trace-stat --by name,depth >fleet.json
    in_one_process whole trace-stat --json --by name,depth | cmp - fleet.json
    fleet 'one two' whole trace-callgraph --root none >fleet.tree
    in_one_process whole trace-callgraph --root none | cmp - fleet.tree
}

@test "the work of a host that is down, or is lost half way, goes to another" {
    mkdir "$BATS_FILE_TMPDIR/bin/armed"
    fleet '1/down 1/one 1/two' whole trace-stat >fleet.json
    [ -e "$BATS_FILE_TMPDIR/bin/killed" ]
    in_one_process whole trace-stat --json | cmp - fleet.json
}

@test "a damaged trace is named over ssh, and what it holds is counted" {
    run -3 --separate-stderr fleet 'one two' damaged trace-stat
    expect_in "$stderr" "damaged: $BATS_FILE_TMPDIR/cut.json"
    [ "$output" = "$(in_one_process damaged trace-stat --json 2>/dev/null)" ]
}

@test "there is no result if a trace cannot be read, or every host is down" {
    run -2 --separate-stderr fleet 'one two' unreadable trace-stat
    expect_in "$stderr" "not read: $BATS_FILE_TMPDIR/absent.json"
    [ -z "$output" ]
    run -2 --separate-stderr fleet 1/down whole trace-stat
    [ "$(grep -c 'not read: ' <<<"$stderr")" -eq 5 ]
    [ -z "$output" ]
}

@test "requests that lie in several files are joined" {
    fleet 'one two' spans trace-stat --by process >fleet.json
    check_spans
    fleet 'one two' spans trace-critical trace-stat --by process >fleet.json
    check_spans
}

@test "each rank is linked on a host" {
    fleet 'one two' ranks trace-link trace-stat --by rank,step,gpu >fleet.json
    check_ranks
}
