#!/usr/bin/env bats
# trace-critical.
load common
load causes

# What each name owns, in microseconds.
owners() {
    trace-critical -q "$@" | trace-stat -q --columns self --tsv |
        awk -F'\t' 'NR > 1 && $2 > 0 { print $1, $2 / 1000 }' | LC_ALL=C sort
}

@test "the path follows links, and gives their time in transit to [queued]" {
    events 'X 1 0 100 ask' 's 1 10 1' 'X 2 0 200 loop' 'X 2 25 40 work' 'f 2 25 1' 'X 2 30 8 parse' 's 2 60 2' \
        'f 1 80 2' >job.json
    owners --of ask job.json | expect_lines '[queued] 35' 'ask 30' 'parse 8' 'work 27'
    trace-critical --of ask job.json | trace-filter --name '[queued]' | trace-fmt --fields ts,dur,stack |
        expect_lines '10000 15000 ask;work;[queued]' '60000 20000 ask;[queued]'
}

@test "from a root without a cause the path goes to the slice before it, and then back to the target" {
    events 'X 1 0 100 ask' 'X 1 2 10 prepare' 'X 2 20 20 earlier' 'X 2 50 20 answer' 's 2 60 1' 'f 1 90 1' >job.json
    owners --of ask job.json | expect_lines '[queued] 30' 'answer 10' 'ask 30' 'earlier 20' 'prepare 10'
}

@test "a call waits for the stream that PyTorch names, and else for whatever ended last" {
    gpu_trace >torch.json
    owners --of 'ProfilerStep*' torch.json | expect_lines 'ProfilerStep#2 16' '[queued] 5' 'cudaGraphLaunch 2' \
        'cudaLaunchKernel 1' 'cudaStreamSynchronize 10' 'first 28' 'graph 5' 'second 30' 'sum 3'
    jq 'del(.traceEvents[] | select(.cat == "cuda_sync"))' torch.json | owners --of 'ProfilerStep*' | grep -e nccl -e first |
        expect_lines 'ncclKernel_AllReduce 55'
}

# Each argument is "CATEGORY TID START DURATION NAME CORRELATION [STREAM RECORD]". Thread 1 is the
# host's, and the others are streams. The last two words name the event that a stream waited for.
kineto() {
    printf '%s\n' "$@" | jq -Rn '[inputs | split(" ") | map(tonumber? // gsub("_(?=[A-Z])"; " ")) |
        {ph: "X", cat: .[0], pid: (if .[1] == 1 then 9 else 0 end), tid: .[1], ts: .[2], dur: .[3], name: .[4],
         args: {correlation: .[5], stream: .[1], wait_on_stream: .[6], wait_on_cuda_event_record_corr_id: .[7]}}]'
}

@test "work waits for the event of another stream, whether or not PyTorch recorded that" {
    local common=('cpu_op 1 0 1000 step' 'cuda_runtime 1 0 5 launch 1' 'kernel 7 10 490 gemm 1'
        'cuda_runtime 1 10 5 launch 3' 'kernel 7 500 95 later 3' 'cuda_runtime 1 30 5 launch 7'
        'cuda_runtime 1 40 950 cudaDeviceSynchronize 9')
    kineto "${common[@]}" 'kernel 8 600 380 nccl 7' 'cuda_sync 8 20 1 Stream_Wait_Event 4 7 2' >stated.json
    owners --of step stated.json | expect_lines '[queued] 10' 'cudaDeviceSynchronize 10' 'gemm 490' 'later 95' 'launch 5' 'nccl 380' 'step 10'
    # Here the time alone would not tell: the work starts long after the event.
    kineto "${common[@]}" 'kernel 8 700 280 nccl 7' 'cuda_sync 8 20 1 Stream_Wait_Event 4 7 2' >stated.json
    owners --of step stated.json | expect_lines '[queued] 205' 'cudaDeviceSynchronize 10' 'gemm 490' 'launch 5' 'nccl 280' 'step 10'
    # Stream 9 has no work, and only passes the wait on.
    kineto "${common[@]}" 'kernel 8 700 280 nccl 7' 'cuda_sync 9 20 1 Stream_Wait_Event 4 7 2' \
        'cuda_sync 8 22 1 Stream_Wait_Event 6 9 5' | owners --of step | expect_same owners --of step stated.json
    kineto "${common[@]}" 'kernel 8 600 380 nccl 7' | owners --of step | grep -e gemm -e later | expect_lines 'gemm 490' 'later 95'
    kineto "${common[@]}" 'kernel 8 700 280 nccl 7' | owners --of step | grep -e gemm -e queued | expect_lines '[queued] 665'
}

@test "work that was launched before the trace began stays on the path" {
    kineto 'cpu_op 1 0 1000 step' 'cuda_runtime 1 10 10 launch 5' 'cpu_op 1 30 700 host' \
        'kernel 7 0 298 first 1' 'kernel 7 300 198 second 2' 'kernel 7 500 400 third 5' \
        'cuda_runtime 1 800 110 cudaDeviceSynchronize 6' | owners --of step |
        expect_lines '[queued] 2' 'cudaDeviceSynchronize 10' 'first 298' 'second 198' 'step 92' 'third 400'
}

@test "a slow launch into a full queue waits for the GPU" {
    # path COUNT: so many quick launches of kernels of 100 us, and one that lasts until 10.1 ms.
    path() {
        mapfile -t launches < <(seq "$1" | awk '{ print "cuda_runtime 1", $1 - 1, 1, "quick", $1; print "kernel 7", 100 * $1, 100, "k", $1 }')
        kineto 'cpu_op 1 0 10110 step' "${launches[@]}" 'cuda_runtime 1 10000 105 slow 5000' 'kernel 7 900000 1 k 5000' |
            owners --of step
    }
    path 1120 | expect_lines '[queued] 99' 'k 10000' 'quick 1' 'slow 5' 'step 5'
    path 900 | expect_lines 'quick 900' 'slow 105' 'step 9105'
}

@test "a span whose start was cut to a whole millisecond still precedes its next sibling" {
    jq -n '[["1", null, "get", 0, 125300], ["2", "1", "lock", 0, 120550], ["3", "1", "select", 120000, 5400]
        | {traceId: "a", id: .[0], parentId: .[1], name: .[2], timestamp: (1000 + .[3]), duration: .[4],
           localEndpoint: {serviceName: "s"}}]' >spans.json
    owners --strict spans.json | expect_lines 'lock 120000' 'select 5300'
    trace-slice --strict spans.json >/dev/null
    jq '.[2].timestamp += 1' spans.json | owners | expect_lines 'get 120001' 'select 5299'
}

@test "a link is followed after a filter has dropped its flow points" {
    events 'X 1 0 100 ask' 's 1 10 1' 'X 2 25 40 work' 'f 2 25 1' 'X 2 30 1 parse' 's 2 60 2' 'f 1 80 2' >job.json
    trace-filter --min-dur 2us job.json -o long
    trace-fmt --fields name long | expect_lines work ask
    owners --of ask long | expect_lines '[queued] 35' 'ask 30' 'work 35'
    trace-filter --type slice long | owners --of ask | expect_same owners --of ask long
    trace-filter --longest 2 job.json | owners --of ask | expect_same owners --of ask long
    owners --of ask long long | expect_lines '[queued] 70' 'ask 60' 'work 70'
}

@test "the caller of the backward pass waits for autograd's thread, and fwdbwd is not walked" {
    { events 'X 1 0 100 step' 'X 1 5 10 forward' 'X 1 30 60 backward' 'X 2 40 30 autograd::engine::evaluate_function'
      events 's 1 5 1' 'f 2 40 1' | sed 's/^{/{"cat":"fwdbwd",/'; } >torch.json
    owners --of step torch.json | expect_lines 'autograd::engine::evaluate_function 30' 'backward 30' 'forward 10' 'step 30'
}

@test "a thread that slept passes the path to its waker, for as long as it slept" {
    sed 's/^\([a-z]*-[0-9]*\) \([0-9]\) \([0-9]*\) /\1 (5) [00\2] d..2. 1.000\3: /' >lock.ftrace <<'END'
app-5 0 100 tracing_mark_write: B|5|request
holder-6 1 100 tracing_mark_write: B|5|before
app-5 0 120 sched_switch: prev_comm=app prev_pid=5 prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120
holder-6 1 130 tracing_mark_write: E|5
holder-6 1 140 tracing_mark_write: B|5|locked
holder-6 1 160 sched_waking: comm=app pid=5 prio=120 target_cpu=000
idle-0 0 167 sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=app next_pid=5 next_prio=120
holder-6 1 190 tracing_mark_write: E|5
app-5 0 200 tracing_mark_write: E|5
END
    sed -i '1i # tracer: nop\nidle-0 (5) [001] d..2. 1.000090: sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=holder next_pid=6 next_prio=120' lock.ftrace
    owners --of request lock.ftrace | expect_lines '[queued] 7' 'before 10' 'locked 20' 'request 63'
}

@test "an async target starts its walk on the thread that ended it" {
    { events 'X 1 0 20 send' 's 1 10 1' 'X 2 30 40 reply' 'f 2 30 1'
      echo '{"ph":"b","name":"fetch","id":1,"pid":1,"tid":1,"ts":5}
          {"ph":"e","name":"fetch","id":1,"pid":1,"tid":2,"ts":60}'; } >fetch.json
    owners --of fetch fetch.json | expect_lines '[queued] 20' 'reply 30' 'send 5'
}

@test "links that lead in a circle are counted, and the times still add up" {
    events 'X 1 0 100 a' 'X 2 0 100 b' 's 1 50 1' 'f 2 50 1' 's 2 50 2' 'f 1 50 2' >circle.json
    trace-critical --of a circle.json -o path 2>told
    trace-fmt -q --fields self path | awk '{ sum += $1 } END { print sum }' |
        expect_lines 100000
    expect_lines 'trace-critical: 1 cycle of parents or links was broken' <told
}

@test "on messy traces the self times add up to the targets, by any route" {
    sum() { trace-fmt -q --fields "$1" | awk '{ sum += $1 } END { print sum }'; }
    for seed in ${LAW_SEEDS:-1 2}; do
        "$TRACEPIPE_BUILD/tests/generate-messy" "$seed" 6000 >raw.json
        trace-link -q raw.json | trace-filter -q --type slice --max-depth 0 | sum dur >expected
        trace-critical -q raw.json | sum self | expect_same cat expected
        owners --of a raw.json >owners.txt
        trace-link -q raw.json | owners --of a -m 64K | expect_same cat owners.txt
    done
}

@test "the path agrees with a slow, obvious walk" {
    for seed in ${LAW_SEEDS:-1 2}; do
        # Every link takes some time, so that there is no cycle to break.
        "$TRACEPIPE_BUILD/tests/generate-messy" "$seed" 1500 | grep -E '"ph":"[Xs]"|"bp"' |
            awk '!/"dur":0/ { if (/"ph":"s"/) sub(/"ts":[0-9]*/, "&.5"); print }' >raw.json
        {
            trace-slice raw.json | trace-sort | trace-fmt --raw --fields type,slice_id,parent_id,pid,tid,ts,dur,name |
                awk '$1 == "slice" { print $1, $2, $3, $4 "/" $5, $6, $6 + $7, $8 }'
            trace-fmt --json raw.json | jq -r '.traceEvents[] | select(.cause_id) |
                "link \(.cause_id) \(.parent_id) \((.ts - .transit) * 1000) \(.ts * 1000)"'
        } | awk -v target=a -f "$BATS_TEST_DIRNAME/slow-path.awk" | sort >expected
        grep -q '^queued' expected
        trace-critical --of a raw.json | trace-fmt --fields name,slice_id,self |
            awk '{ owned[$1 == "[queued]" ? "queued" : $2] += $3 } END { for (id in owned) if (owned[id]) print id, owned[id] }' |
            sort | expect_same cat expected
    done
}

@test "a call tree has no critical path, and a name that no slice has is told" {
    events 'X 1 0 100 a' >a.json
    run -2 trace-critical <(trace-callgraph a.json) -o out
    expect_in "$output" 'have no critical path'
    run -0 trace-critical --of b a.json -o out
    expect_in "$output" 'no slice is called b'
}

@test "a span whose parent was filtered out goes to its nearest ancestor, or is a target" {
    jq -n '[["1", null, "root", 0, 100], ["2", "1", "middle", 10, 80], ["3", "2", "leaf", 20, 30]
        | {traceId: "a", id: .[0], parentId: .[1], name: .[2], timestamp: (1000 + .[3]), duration: .[4],
           localEndpoint: {serviceName: "s"}}]' >spans.json
    path() {
        trace-filter "$@" spans.json | trace-critical | trace-fmt --raw --fields name,self | sort
    }
    path --name root --name leaf | expect_lines 'leaf 30000' 'root 70000'
    path --name middle --name leaf | expect_lines 'leaf 30000' 'middle 50000'
}

@test "a filter that removes a task or a following span does not make its children waited for" {
    events 'X 1 0 100 ask' 'X 2 20 70 task' 'X 2 25 60 inner' 's 1 10 1' 'f 2 20 1' | trace-link |
        trace-filter -v --name task | owners --of ask | expect_lines 'ask 100'
    jq -n '[["1", null, "root", 0, 100], ["2", "1", "later", 10, 80, "CONSUMER"], ["3", "2", "middle", 15, 70],
        ["4", "3", "leaf", 20, 60] | {traceId: "a", id: .[0], parentId: .[1], name: .[2], timestamp: (1000 + .[3]),
        duration: .[4], kind: .[5]}]' >spans.json
    trace-filter --name root --name leaf spans.json | owners | expect_lines 'root 100'
    trace-filter -v --name middle spans.json | owners --of later | expect_lines 'later 20' 'leaf 60'
}

@test "a task whose former parent was filtered out lies in the slice around that" {
    events 'X 1 0 100 ask' 'X 1 10 80 loop' 'X 1 20 60 task' 'X 2 0 18 post' 's 2 15 1' 'f 1 20 1' |
        trace-filter -v --name loop | owners --of ask | expect_lines '[queued] 5' 'ask 20' 'post 15' 'task 60'
}

# Thread 3 sleeps from 20 us until thread 7, which it has just made, wakes it.
sleep_in_ftrace() {
    sed 's/^\([^ ]* ([0-9]*)\) \([0-9]*\) / \1 [000] 1.000\2: /' <<'END'
main-3 (3) 010 tracing_mark_write: B|3|ask
main-3 (3) 015 sched_process_fork: comm=main pid=3 child_comm=new child_pid=7
main-3 (3) 020 tracing_mark_write: B|3|wait
main-3 (3) 020 sched_switch: prev_comm=main prev_pid=3 prev_prio=120 prev_state=S ==> next_comm=new next_pid=7 next_prio=120
new-7 (3) 021 tracing_mark_write: B|3|work
new-7 (3) 080 sched_waking: comm=main pid=3 prio=120 target_cpu=000
new-7 (3) 081 tracing_mark_write: E|3
new-7 (3) 085 sched_switch: prev_comm=new prev_pid=7 prev_prio=120 prev_state=S ==> next_comm=main next_pid=3 next_prio=120
main-3 (3) 090 tracing_mark_write: E|3
main-3 (3) 100 tracing_mark_write: E|3
END
}

@test "a sleep that starts with its slice leads to the waker, and not to an earlier owner of that tid" {
    sleep_in_ftrace | owners --of ask | expect_lines '[queued] 5' 'ask 20' 'wait 6' 'work 59'
    {
        echo ' old-7 (5) [001] 1.000001: tracing_mark_write: B|5|before'
        echo ' old-7 (5) [001] 1.000002: tracing_mark_write: E|5'
        sleep_in_ftrace
    } | owners --of ask | expect_lines '[queued] 5' 'ask 20' 'wait 6' 'work 59'
}

@test "a link that takes no time and leads nowhere is no cycle, and earlier links are still followed" {
    events 'X 1 0 100 ask' 'X 2 50 10 send' 's 2 50 1' 'f 1 50 1' 'X 3 10 25 first' 's 3 30 2' 'f 1 30 2' >job.json
    trace-critical --strict --of ask job.json -o out
    owners --of ask job.json | expect_lines 'ask 80' 'first 20'
}
