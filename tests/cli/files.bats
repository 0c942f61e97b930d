#!/usr/bin/env bats
# Files as they arrive: in archives, in directories with other things, or in formats that are not read.
# shellcheck disable=SC2154 # bats sets stderr
load common

# slices NAME...: a trace with a slice of each name.
slices() {
    jq -nc '{traceEvents: [$ARGS.positional[] | {ph: "X", name: ., pid: 1, ts: 1, dur: 2}]}' --args "$@"
}

names() {
    trace-fmt --fields name "$@" | sort | xargs
}

make_folder() {
    mkdir -p logs/a
    slices second >logs/a.json
    slices first >logs/a/é.json
    slices third | gzip >logs/b.json.gz
    echo '{"compiler": "cc"}' >logs/settings.json
    echo hello >logs/README
}

@test "an archive gives what its directory does, from a file or a pipe" {
    make_folder
    trace-fmt --fields input,pid,name logs | sed 's/^logs//' >want
    [ "$(wc -l <want)" = 3 ]
    for archive in l.tar l.tar.gz l.tar.zst l.tar.xz l.tar.bz2 l.zip; do
        if [ $archive = l.zip ]; then
            (cd logs && zip -qr ../l.zip .)
        else
            tar -C logs -caf $archive settings.json b.json.gz a.json README ./a
        fi
        trace-fmt --strict --fields input,pid,name $archive | sed "s/^$archive//" | diff want -
        trace-fmt --fields input,pid,name < <(cat $archive) | sed 's/^-//' | diff want -
        trace-fmt --fields input,pid,name <(cat $archive) | sed 's|^/dev/fd/[0-9]*||' | diff want -
    done
}

@test "an archive of one file is that file, and --offset and --input-format reach into it" {
    echo 'main;work 3' >stacks.txt
    zip -q one.zip stacks.txt
    trace-fmt --folded one.zip | expect_lines 'main;work 3'
    trace-fmt --input-format folded --folded one.zip | expect_lines 'main;work 3'
    slices a >a.json
    tar cf a.tar a.json
    trace-fmt --offset a.tar=1s --fields ts,name a.tar | expect_lines '1000001000 a'
}

@test "archives are read inside a directory or an archive, if they are named so" {
    make_folder
    mkdir job
    tar czf job/logs.tgz logs
    zip -qr job/model.pt logs
    slices own >job/own.json
    zip -qr job.zip job
    [ "$(names job)" = 'first own second third' ]
    [ "$(names job.zip)" = 'first own second third' ]
}

@test "the runs in an archive are those of its directory" {
    mkdir -p ci/old/3 ci/new
    for run in 1 2 3/a 3/b; do slices step | jq ".traceEvents[0].dur = ${run:0:1}" >ci/old/$run.json; done
    echo notes | tee ci/old/.notes >ci/old/3/README
    for run in 1 2 3; do slices step >ci/new/$run.json; done
    tar czf old.tgz ci/old
    (cd ci/new && zip -q ../../new.zip ./*)
    trace-diff --runs --tsv ci/old ci/new | expect_same trace-diff --runs --tsv old.tgz new.zip
    trace-diff --runs --tsv ci/old ci/new | expect_same trace-diff --runs --tsv <(cat old.tgz) ci/new
    trace-diff --runs --tsv ci/old ci/new/1.json | expect_same trace-diff --runs --tsv ci/old <(cat ci/new/1.json)
}

@test "a part that is missing from an archive is damage" {
    mkdir parts
    jq -n '[range(3) | {ph: "X", name: "a", ts: (. * 10), dur: 1}]' | trace-fmt --split 10us -o parts/p.json
    tar cf whole.tar parts/p.00{3,1,2}.json
    [ "$(names --strict whole.tar)" = 'a a a' ]
    tar cf gap.tar parts/p.00{1,3}.json
    run -3 trace-stat gap.tar
}

@test "hard links and later versions in a tar count as they would once unpacked" {
    slices old >a.json
    tar cf t.tar a.json
    slices new >a.json
    ln a.json b.json
    ln -s /etc/passwd c.json
    tar rf t.tar a.json b.json c.json
    [ "$(names t.tar)" = 'new new' ]
}

@test "nothing is written under a name that an archive gives" {
    mkdir work tmp
    slices a >a.json
    tar -P --transform 's|^|../escaped/|' -cf work/t.tar a.json
    tar -P --transform "s|^|$PWD/absolute/|" -rf work/t.tar a.json
    touch before
    find . | sort >before
    [ "$(cd work && TMPDIR=../tmp names t.tar)" = 'a a' ]
    find . | sort | diff before -
}

@test "an archive that is empty, nests too deep or expands too far is refused" {
    printf 'PK\5\6%018d' 0 | tr 0 '\0' >empty.zip
    run -2 trace-stat empty.zip
    expect_in "$output" 'empty.zip: the archive is empty'
    slices a >0.tar
    for depth in 1 2 3 4 5; do tar cf $depth.tar $((depth - 1)).tar; done
    [ "$(names 4.tar)" = a ]
    run -2 trace-stat 5.tar
    expect_in "$output" 'nest deeper than the limit of 4'
    truncate -s 1T hole.json && echo >>hole.json
    tar --sparse -cf sparse.tar hole.json
    run -2 trace-stat sparse.tar
    expect_in "$output" 'sparse.tar: it expands past the limit of 256 MiB and 500 times its size'
}

@test "a damaged archive gives the files that are whole, and exit status 3" {
    slices a >a.json
    slices b >b.json
    slices c >c.json
    tar cf t.tar a.json b.json c.json
    head -c 2048 t.tar >between.tar
    run -3 --separate-stderr names between.tar
    [ "$output" = 'a b' ]
    expect_in "$stderr" "lacks tar's end marker"
    printf X | dd of=t.tar bs=1 seek=1030 conv=notrunc status=none
    run -3 --separate-stderr names t.tar
    [ "$output" = 'a c' ]
    tar -b1 -cz a.json b.json | head -c -4 >cut.tgz
    run -3 --separate-stderr names cut.tgz
    expect_in "$stderr" ' 1 input was cut short'
    zip -q -P secret locked.zip a.json
    zip -q locked.zip b.json
    run -3 --separate-stderr names locked.zip
    [ "$output" = b ]
    expect_in "$stderr" 'locked.zip/a.json: cannot unpack'
}

@test "xz, bzip2 and UTF-16 are taken off, also when joined or combined" {
    slices 'é😀' >t.json
    for filter in xz bzip2 'iconv -f UTF-8 -t UTF-16' "iconv -f UTF-8 -t UTF-16 | xz" \
        "printf '\376\377'; iconv -f UTF-8 -t UTF-16BE"; do
        sh -c "$filter" <t.json >packed
        [ "$(names --strict packed)" = 'é😀' ]
        [ "$(dd bs=1 status=none <packed | names)" = 'é😀' ]
    done
    [ "$({ xz <t.json && xz <t.json; } | names)" = 'é😀 é😀' ]
    run -3 names <(iconv -f UTF-8 -t UTF-16 t.json | head -c -1)
    expect_in "$output" 'cut short inside a character'
    printf '\xff\xfea\0\x3d\xd8b\0 \0001\0' | trace-fmt --folded | expect_lines 'a�b 1'
}

@test "a file that is named like a trace, or is full of events, and cannot be read is damage" {
    for bad in 'head -c 500 /dev/zero >b.json' ': >b.json' 'echo junk >b.zip' 'echo junk >b.trace' 'echo junk | gzip >b.json.gz' \
        'printf "{\"schemaVersion\": 1, \"devi" >b.json' 'ln -s gone b.json' 'slices {1..20} | tail -c +30 >b.out'; do
        rm -rf d && mkdir d && slices a >d/a.json
        (cd d && eval "$bad")
        run -3 --separate-stderr names d
        [ "$output" = a ]
        expect_in "$stderr" "$(echo d/b.*): cannot be read as a trace"
    done
}

@test "JSON that is no trace is skipped in a directory" {
    mkdir d
    slices a >d/a.json
    echo '[{"directory": "/b", "command": "cc a.c", "file": "a.c"}]' >d/compile_commands.json
    echo '{"loss": NaN, "steps": [1, 2,]}' >d/trainer_state.json
    echo '{"water": {"ph": 7, "ts": 1}}' >d/samples.json
    printf '{\n  // strict\n  "strict": true\n}\n' >d/tsconfig.json
    printf 42 >d/count.json
    jq -n '{probes: [range(50000) | {ph: .}]}' >d/large-trace-table.json
    printf '\0\5\26\7\0\2\0\0Mac OS X' >d/._a.json
    [ "$(names --strict d)" = a ]
}

@test "a trace is found in a directory however late its events come" {
    mkdir d
    slices a | jq '{notes: [range(100000)]} + .' >d/rank0.json
    [ "$(names d)" = a ]
}

@test "a trace that a directory holds twice counts once" {
    mkdir -p d/jax d/logs
    slices a >d/a.json
    gzip -k d/a.json
    xz -k d/a.json
    slices b >d/b.json
    slices older | gzip >d/b.json.gz
    slices jax | jq '.metadata = {}' | gzip >d/jax/host.trace.json.gz
    slices jax | gzip >d/jax/perfetto_trace.json.gz
    slices c >d/logs/c.json
    tar -C d -czf d/logs.tar.gz logs
    [ "$(names d)" = 'a b c jax older' ]
    [ "$(names d/a.json d/a.json.gz d/jax/perfetto_trace.json.gz)" = 'a a jax' ]
}

@test "a known format that is not read is refused by name, and skipped in a directory" {
    mkdir d
    slices a >d/a.json
    assemble >d/XPlane.trace <<<'1{ 2:"/host:CPU" 3{ 1:7 } }'
    echo '{"meta": {"interval": 1, "stackwalk": 1}, "threads": []}' >d/Firefox.json
    printf 'heap profile: 1: 2 [3: 4] @ heap/1048576\n' >d/legacy.pprof
    printf 'FLR\0\0\2\0\1' >d/JFR.trace
    printf '\xfb)\3\xfa\4a.py' >d/cProfile.trace
    printf '# callgrind format\nevents: Ir\nfn=a;b\n16 20\n' >d/callgrind.folded
    printf 'go 1.22 trace\0\0\0\1' >d/Go.trace
    echo '{"rocprofiler-sdk-tool": [{}]}' >d/rocprofv3.json
    echo '{"head": {"callFrame": {"functionName": "(root)"}, "selfSize": 0}}' >d/heap.json
    for file in d/*; do
        [ "$file" != d/a.json ] || continue
        run -2 trace-stat <"$file"
        file=${file#d/}
        expect_in "$output" "${file%.*}"
    done
    [ "$(names --strict d)" = a ]
}

@test "not every list of protobuf messages is Perfetto's" {
    for message in '1{ 1:"conv1" 2:"Conv2D" 3:"input" }' '1{ 1{ 1{ 1:"service.name" } } 2{ 2{ 5:"GET" } } }' \
        '1{ 2:"name" 4:7 }' '1{ 3:"text" }'; do
        run -2 trace-stat < <(assemble <<<"$message")
        expect_in "$output" 'unrecognised format'
    done
}
