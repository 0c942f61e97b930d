#!/usr/bin/env bats
# The examples that make reports with trace-stat and trace-diff.
load common

@test "the report on a clang build names files, templates, functions and headers" {
    mkdir build
    echo 'template <class T> struct Box { T twice(T x) { return x + x; } };' >box.h
    for type in int long; do
        echo "#include \"box.h\"
            $type use($type x) { return Box<$type>().twice(x); }" >$type.cpp
        clang++ -O1 -ftime-trace -ftime-trace-granularity=0 -c $type.cpp -o build/$type.o
    done
    "$ROOT/examples/clang-report.sh" build >report
    grep -Eq '^ +1 +1 .* build/long.json$' report
    grep -Eq '^ +1 +1 .* Box<int>::twice$' report
    grep -Eq '^ +2 +2 .* Box<\$>::twice$' report
    grep -Eq ' use$' report
    grep -Eq '^ +2 +2 .*box.h$' report
}

@test "the CI job fails on a slowdown, and writes a summary" {
    step='trace-record --name step -- sleep'
    run -1 "$ROOT/examples/ci-gate.sh" "$step 0" "$step 0.1" slower.md
    grep -q '^### Performance: a step is over 10 % slower' slower.md
    grep -q '^| step | .* | grew | FAIL |' slower.md
    "$ROOT/examples/ci-gate.sh" "$step 0.1" "$step 0" faster.md
    grep -q '^| step | .* | shrank | ok |' faster.md
}

@test "the ranks are merged on one clock, with busy, idle and overlap time for each" {
    "$ROOT/examples/ranks.sh" . | tr -s ' ' >report
    trace-stat --info --tsv merged.json | grep -Fx $'duration\t100000000'
    grep -Fx '80.0ms 20.0ms 18.0ms 80.0% 0.90 rank3.json' report
    grep -Fx '40.0ms 60.0ms 54.0ms 40.0% 10.0ms 25.0% 0.40 rank0.json gemm' report
    grep -Fx '70.0ms 30.0ms 27.0ms 70.0% 10.0ms 14.3% 0.70 rank3.json gemm' report
}

@test "the latency report has a row for each step of a request" {
    # shellcheck disable=SC2086 # SANITIZE is a list of options.
    ${CC:-cc} $SANITIZE -pthread -I"$ROOT/libtrace/include" -o client-server \
        "$ROOT/examples/client-server.c" -L"$TRACEPIPE_BUILD" -ltracepipe
    "$ROOT/examples/latency.sh" ./client-server 30 >report
    grep -Eq '^ +1 +30 +handle +client-server.c:[0-9]+ ' report
    grep -Eq '^ +1 +30 +\.\.count primes ' report
    grep -Eq '^ +1 +30 +\.\.send +client-server.c:[0-9]+ +\* ' report
    grep -q '# *request$' report
}
