#!/usr/bin/env bats
# trace-callgraph, and the text and pprof forms of its trees.
load common

# Times are in microseconds. Thread 2 has a name, thread 3 only its process's, thread 5 neither.
write_slices() {
    cat >slices.json <<'END'
[{"ph":"X","pid":1,"tid":2,"ts":10,"dur":20,"name":"read","args":{"path":"a.h"}},
 {"ph":"X","pid":1,"tid":2,"ts":55,"dur":10,"name":"lex<int>"},
 {"ph":"X","pid":1,"tid":2,"ts":70,"dur":5,"name":"lex<char>"},
 {"ph":"X","pid":1,"tid":2,"ts":50,"dur":30,"name":"read","args":{"path":"b.h"}},
 {"ph":"X","pid":1,"tid":2,"ts":0,"dur":100,"name":"main"},
 {"ph":"X","pid":1,"tid":3,"ts":0,"dur":7,"name":"read"},
 {"ph":"X","pid":4,"tid":5,"ts":90,"dur":3,"name":"idle"},
 {"ph":"b","pid":1,"tid":2,"ts":0,"name":"request","cat":"net","id":1},
 {"ph":"e","pid":1,"tid":2,"ts":60,"name":"request","cat":"net","id":1},
 {"ph":"M","pid":1,"tid":2,"name":"thread_name","args":{"name":"ui"}},
 {"ph":"M","pid":1,"name":"process_name","args":{"name":"app"}}]
END
}

# sample COMM TID SECONDS PERIOD EVENT LEAF...: as perf script prints it.
sample() {
    printf '%s 7/%s %s: %s %s: \n' "${@:1:5}"
    printf '\t          401000 %s+0x1 (/bin/app)\n' "${@:6}"
    echo
}

write_samples() {
    {
        sample app 7 1.000000 100 cycles parse main
        sample app 7 2.000000 5 cache-misses parse main
        sample pool 8 3.000000 30 cycles hash run
        sample app 7 4.000000 200 cycles parse main
    } >samples.txt
}

folded() {
    trace-callgraph "$@" | trace-fmt --folded
}

@test "slices give self time and calls, under a thread's name, its process's or its tid" {
    write_slices
    folded slices.json | expect_lines '5;idle 3000' 'app;read 7000' 'ui;main 50000' \
        'ui;main;read 35000' 'ui;main;read;lex<char> 5000' 'ui;main;read;lex<int> 10000'
    trace-fmt --folded --weight count slices.json | grep -Fx 'ui;main;read 2'
}

@test "--root picks the frames above the stacks" {
    write_slices
    folded --root pid,tid slices.json | grep -v main | expect_lines '1;3;read 7000' '4;5;idle 3000'
    folded --root none slices.json | grep -v main | expect_lines 'idle 3000' 'read 7000'
    folded --root thread slices.json | grep -v main | expect_lines '-;idle 3000' '-;read 7000'
    run -2 trace-callgraph --root thred slices.json
    expect_in "$output" 'did you mean "thread"'
}

@test "a period counts only the time inside it" {
    write_slices
    folded --tid 2 --since 20us --until 60us slices.json |
        expect_lines 'ui;main 20000' 'ui;main;read 15000' 'ui;main;read;lex<int> 5000'
    folded --pid 4 slices.json | expect_lines '5;idle 3000'
}

@test "--name-by renames a slice in its descendants' paths too" {
    write_slices
    folded --tid 2 --root none --name-by args.path --simplify slices.json |
        expect_lines 'main 50000' 'main;a.h 20000' 'main;b.h 15000' 'main;b.h;lex<$> 15000'
}

@test "--name-by that renames nothing changes nothing, even where parents are missing" {
    awk 'BEGIN {
        print "["
        for (i = 0; i < 4000; i++) {
            enters = depth == 0 || (depth < 8 && rand() < 0.5)
            depth += enters ? 1 : -1
            printf "{\"pid\":1,\"ts\":%d,\"ph\":\"%s\"", i, enters ? "B" : "E"
            print enters ? ",\"name\":\"f" int(rand() * 3) "\"}," : "},"
        }
    }' >random.json
    trace-filter -q --name f1 random.json -o some
    for input in random.json some; do
        folded -q "$input" >plain
        [ "$(wc -l <plain)" -gt 100 ]
        folded -q --name-by args.absent "$input" | cmp - plain
    done
}

@test "--invert reverses each stack" {
    printf '%s\n' 'a;b 1' 'a;b;c 2' 'a;c 4' | folded --invert | expect_lines 'b;a 1' 'c;a 4' 'c;b;a 2'
}

@test "sampled events are never summed" {
    write_samples
    run --separate-stderr -0 trace-fmt --folded samples.txt
    expect_lines 'app;main;parse 300' 'pool;run;hash 30' <<<"$output"
    # shellcheck disable=SC2154 # set by run
    expect_in "$stderr" 'of cycles and leaves out cache-misses'
    folded --event cache samples.txt | expect_lines 'app;main;parse 5'
    run -0 trace-callgraph --event faults samples.txt -o empty.tree
    expect_in "$output" 'matched nothing; the input holds cycles, cache-misses'
}

@test "samples are shown rather than slices, unless slices are asked for" {
    write_slices
    write_samples
    folded slices.json samples.txt | expect_lines 'app;main;parse 300' 'pool;run;hash 30'
    folded --event slices slices.json samples.txt | expect_same folded slices.json
}

@test "samples are selected by thread and time" {
    write_samples
    folded --tid 8 samples.txt | expect_lines 'pool;run;hash 30'
    folded --event cycles --since -500ms samples.txt | expect_lines 'app;main;parse 200'
}

@test "the trees of the parts merge to the bytes of the whole's" {
    awk 'BEGIN {
        for (i = 0; i < 3000; i++) {
            for (depth = int(rand() * 6); depth > 0; depth--) printf "f%d;", rand() * 4
            printf "leaf %d\n", 1 + rand() * 9
        }
    }' >whole.folded
    split -n l/3 whole.folded part-
    for part in part-a?; do trace-callgraph "$part" -o "$part.tree"; done
    trace-callgraph whole.folded -o whole.tree
    cat part-*.tree | trace-callgraph | cmp - whole.tree
    trace-callgraph part-ac.tree part-aa part-ab.tree | cmp - whole.tree
}

@test "folded lines are in byte order, each once, and hold no control character" {
    printf '%s\n' 'a;c 1' 'a b;c 2' 'a 3' 'a.b 4' 'a 2b 5' 'a;c 6' 'App\Model 7' $'bell\a 8' |
        trace-fmt --folded |
        expect_lines 'App\Model 7' 'a 2b 5' 'a 3' 'a b;c 2' 'a.b 4' 'a;c 7' 'bell\x07 8'
    echo '[{"ph":"X","pid":1,"ts":0,"dur":1,"name":"x;y"},{"ph":"X","pid":1,"ts":5,"dur":2,"name":"x:y"}]' |
        trace-fmt --folded | expect_lines '1;x:y 3000'
}

@test "a node has a cost and a count, each as total and self" {
    write_samples
    trace-callgraph -q samples.txt | trace-fmt --fields depth,dur,self,count,self_count,cat,name |
        sed -n 1,3p |
        expect_lines '0 300 0 2 0 cycles app' '1 300 0 2 0 cycles main' '2 300 300 2 2 cycles parse'
}

@test "--tree puts the heaviest first" {
    printf '%s\n' 'main 1' 'main;a 2' 'main;b;c 5' | trace-fmt --tree | expect_lines \
        ' total%   total    self%    self  name' \
        '100.00%       8   12.50%       1  main' \
        ' 62.50%       5    0.00%       0    b' \
        ' 62.50%       5   62.50%       5      c' \
        ' 25.00%       2   25.00%       2    a'
}

@test "a stack as deep as the limit keeps its weight under a root frame" {
    { seq 65535 | tr '\n' ';' && echo 'leaf 3'; } | folded --input-format folded --root pid |
        tail -c 9 | expect_lines ';65535 3'
}

@test "every form of an empty tree is written, with a note" {
    echo '[{"ph":"i","pid":1,"ts":0,"name":"mark"}]' >mark.json
    for format in folded tree svg html pprof; do
        run -0 trace-fmt "--$format" mark.json -o "empty.$format"
        expect_in "$output" 'the tree is empty'
    done
    [ ! -s empty.folded ]
}

@test "an unknown weight is refused" {
    run -2 trace-fmt --folded --weight time <<<'a;b 1'
    expect_in "$output" '--weight cost or --weight count'
}

@test "a profile is not written to a terminal" {
    echo 'a;b 1' >a.folded
    run -2 script -qec 'trace-fmt --pprof a.folded' /dev/null
    expect_in "$output" 'give -o FILE'
}

@test "pprof reports the same totals" {
    write_slices
    trace-fmt --pprof slices.json -o cost.pb.gz
    HOME=$PWD go tool pprof -top -unit us cost.pb.gz >top
    grep -F 'Type: wall' top
    grep -F 'of 110us total' top
    awk '$6 == "read" || $6 == "lex<int>" { print $6, $1, $4 }' top |
        expect_lines 'read 42us 57us' 'lex<int> 10us 10us'
    trace-fmt --pprof --weight count slices.json >count.pb
    HOME=$PWD go tool pprof -top count.pb | grep -F 'of 7 total'
}

@test "a filter takes the time of what it removes out of the tree" {
    printf '{"ph":"X","name":"%s","pid":1,"ts":%s,"dur":%s}\n' main 0 100 parse 10 30 sleep 50 40 >t.json
    trace-filter -v --name sleep t.json | trace-callgraph --root none | trace-fmt --folded |
        expect_lines 'main 30000' 'main;parse 30000'
}

@test "the tree of a critical path has the time that each slice owns" {
    echo '[{"traceId":"a","id":"1","name":"page","timestamp":100,"duration":10},
        {"traceId":"a","id":"2","parentId":"1","name":"call","timestamp":105,"duration":20}]' |
        trace-critical -q | trace-filter -q --name '*' | trace-callgraph -q --root none | trace-fmt -q --folded |
        expect_lines 'page 5000' 'page;call 5000'
}
