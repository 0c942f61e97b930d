#!/usr/bin/env bash
# Records large traces from real programs, for benchmarks and for checks on real input.
# Usage: make-workloads.sh DIR [NAME...]    Each make_NAME below is a workload; the default is all but torch.
# `make deps-bench` installs the programs. torch needs $PYTHON with PyTorch (conda-forge's pytorch-cpu).
# A workload that DIR already holds is kept. All of them take about 5 GB.
set -euo pipefail
project=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "${1:?usage: make-workloads DIR [NAME...]}" && cd "$1" && shift

write_cxx() {
    cat >words.cpp <<'END'
#include <algorithm>
#include <future>
#include <iostream>
#include <map>
#include <ranges>
#include <regex>
#include <variant>
static std::size_t tally(int rounds) {
    std::map<std::string, std::variant<int, std::string>> seen;
    const std::regex word("[a-z]+[0-9]{2,}");
    for (int n : std::views::iota(0, rounds) | std::views::reverse) {
        const std::string key = "item" + std::to_string(n * 7919 % 10007);
        if (std::regex_match(key, word)) seen[key] = n;
    }
    return seen.size();
}
int main(int argc, char **argv) {
    const int rounds = argc > 1 ? std::stoi(argv[1]) : 1;
    auto other = std::async(std::launch::async, tally, rounds);
    std::cout << tally(rounds) + other.get() << '\n';
}
END
}

write_js() {
    cat >busy.js <<'END'
const fs = require('fs');
const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);
const grow = (o, d) => d ? {a: grow(o, d - 1), b: JSON.stringify(grow(o, d - 1)).length} : o;
const end = Date.now() + Number(process.argv[2]);
(async () => {
  while (Date.now() < end) {
    fib(24);
    grow({x: 1}, 9);
    'abc def'.repeat(999).replace(/[a-c]+/g, s => s.toUpperCase());
    await fs.promises.readFile('busy.js');
  }
})();
END
}

# X events, children first, on one line; long argument strings.
make_clang() {
    write_cxx
    clang++-19 -std=c++20 -O2 -ftime-trace -ftime-trace-granularity=0 -c words.cpp -o clang.o
}

# A whole build, of this project's library: a trace for each of some hundred files.
make_clang_build() {
    local source
    mkdir -p clang_build
    for source in "$project"/libtrace/*/*.c; do
        clang-19 -D_GNU_SOURCE -I"$project"{,/libtrace,/libtrace/include} -ftime-trace -ftime-trace-granularity=0 \
            -w -c "$source" -o "clang_build/$(basename "$(dirname "$source")")-$(basename "$source" .c).o"
    done
    rm clang_build/*.o
}

# 5,000 copies of what clang writes when it keeps only the longest steps.
make_small() {
    write_cxx
    mkdir -p small
    clang++-19 -std=c++20 -ftime-trace -ftime-trace-granularity=20000 -c words.cpp -o small.o
    for first in {0..49}; do
        tee "small/$first"-{1..99}.json <small.json >"small/$first-0.json"
    done
    rm small.o small.json
}

# Pretty-printed begins and ends on one thread, a pair for each command of a script.
make_cmake() {
    mkdir -p cmake
    cat >cmake/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.18)
project(words C)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
foreach(n RANGE 2500)
  GNUInstallDirs_get_absolute_install_dir(place CMAKE_INSTALL_LIBDIR LIBDIR)
  configure_package_config_file(CMakeLists.txt part.cmake INSTALL_DESTINATION lib/part${n} PATH_VARS place)
endforeach()
END
    cmake -S cmake -B cmake/build --profiling-format=google-trace --profiling-output=cmake.json >/dev/null
    rm -r cmake
}

# Begins and ends with fractional times and a path each, among complete events.
make_tsc() {
    mkdir -p tsc
    echo 'export const v0 = 0;' >tsc/0.ts
    for i in $(seq 8000); do
        echo "import {v$((i / 2))} from './$((i / 2))'; export const v$i = [v$((i / 2))].map(n => n + $i)[0];" >"tsc/$i.ts"
    done
    echo '{"compilerOptions": {"strict": true, "types": [], "lib": ["es5"]}}' >tsc/tsconfig.json
    tsc --project tsc --generateTrace tsc/trace
    mv tsc/trace/trace.json tsc.json
    rm -r tsc
}

# Many processes and threads, most phases; also as Perfetto protobuf (chrome.pftrace).
make_chrome() {
    cat >page.html <<'END'
<!doctype html><body><script>
let n = 0;
(function paint() {
  const row = document.createElement('div');
  for (let i = 0; i < 200; i++) row.append(Object.assign(document.createElement('b'), {textContent: i + n}));
  document.body.replaceChildren(row);
  performance.mark('row ' + row.offsetHeight + ' ' + n++ % 7);
  setTimeout(paint);
})();
</script>
END
    local as_root=() kind
    [[ $(id -u) != 0 ]] || as_root=(--no-sandbox)
    for kind in proto:pftrace json:json; do
        HOME=$PWD/profile timeout 60 chromium --headless "${as_root[@]}" \
            --disable-gpu --disable-quic --no-first-run \
            --disable-background-networking --disable-component-update --disable-sync \
            --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$PWD/profile" \
            --trace-startup='*' --trace-startup-duration=15 --trace-startup-format="${kind%:*}" \
            --trace-startup-file="chrome.${kind#*:}" --dump-dom "file://$PWD/page.html" >/dev/null 2>&1
        rm -rf profile
    done
}

# Mostly async begin/end pairs, each with an id of its own.
make_node() {
    write_js
    node --trace-event-categories node,v8,node.async_hooks,node.fs.async \
        --trace-event-file-pattern "node.\${rotation}.part" busy.js 3000
    # node starts a new file after half a million events, so only the first has a steady size.
    mv node.1.part node.json
    rm -f node.*.part
}

# Millions of small B/E events on two threads; uftrace.data holds the same events for uftrace itself.
make_uftrace() {
    write_cxx
    g++ -std=c++20 -O0 -pg -pthread words.cpp -o words
    uftrace record --no-libcall --no-sched -d uftrace.data ./words 1500 >/dev/null
    uftrace dump -d uftrace.data --chrome >uftrace.json
}

# Deep call chains with kernel, native and JIT frames; also as perf script text (perf.txt).
make_perf() {
    write_js
    perf record -qN -F 15000 -g -o perf.data -- node --perf-basic-prof busy.js 20000
    perf script -i perf.data >perf.txt
    rm -f isolate-*.log
}

# A parallel build: thousands of short processes, with many programs and libraries among them.
make_perf_build() {
    mkdir -p perf_build
    for i in $(seq 1000); do
        printf '#include <stdio.h>\nint f%d(int n) { return printf("%%d", n * %d); }\n' "$i" "$i" >"perf_build/$i.c"
    done
    perf record -qN -F 15000 -g -o perf_build.data -- make -s -j4 -C perf_build CFLAGS=-O2 {1..1000}.o
    perf script -i perf_build.data >perf_build.txt
    rm -r perf_build
}

# Pretty-printed events with many arguments, string ids and partly overlapping slices.
write_sql() {
    cat >sqlite.sql <<'END'
create table t(a integer, b text, c real);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 1500000)
    insert into t select i * 7919 % 100003, hex(i * 31), i / 3.0 from n;
create index i on t(b, a);
select a % 100, count(*), sum(c), max(b) from t group by 1;
select count(*) from t x join t y on x.b = y.b where x.a < 50000;
END
}

# Programs without frame pointers, with copies of their stacks.
make_dwarf() {
    write_sql
    write_cxx
    perf record -qN -F 10000 --call-graph dwarf -o sqlite.data -- sqlite3 :memory: <sqlite.sql >/dev/null
    perf record -qN -F 8000 --call-graph dwarf,32768 -o compiler.data -- \
        clang++-19 -std=c++20 -O2 -c words.cpp -o /dev/null
}

# C++ whose frames are mostly inlined, with its debug information.
make_inlined() {
    cat >inlined.cpp <<'END'
#include <algorithm>
#include <map>
#include <regex>
#include <sstream>
#include <unordered_map>
int main() {
    const std::regex word("([a-z]+)([0-9]{2,})");
    std::map<std::string, std::vector<int>> seen;
    std::unordered_map<std::string, int> counts;
    for (int n = 0; n < 300000; n++) {
        std::ostringstream text;
        std::smatch match;
        text << "item" << n * 79 % 10007;
        const std::string key = text.str();
        if (std::regex_match(key, match, word)) seen[match[2]].push_back(-n);
        counts[std::regex_replace(key, word, "$2$1")]++;
    }
    for (auto &entry : seen) std::sort(entry.second.begin(), entry.second.end());
    return seen.size() > counts.size();
}
END
    g++ -O2 -g -no-pie -o inlined inlined.cpp
    perf record -qN -F 4000 --call-graph dwarf,16384 -o inlined.data -- ./inlined
}

make_torch() {
    "${PYTHON:-python3}" - <<'END'
import torch
from torch.profiler import ProfilerActivity, profile, record_function
torch.set_num_threads(1)
model = torch.nn.TransformerEncoder(torch.nn.TransformerEncoderLayer(16, 2, 16, batch_first=True), 4)
optimizer, batch = torch.optim.Adam(model.parameters()), torch.randn(2, 4, 16)
with profile(activities=[ProfilerActivity.CPU], record_shapes=True, profile_memory=True, with_stack=True) as run:
    for _ in range(60):
        with record_function("step"):
            optimizer.zero_grad()
            model(batch).sum().backward()
            optimizer.step()
run.export_chrome_trace("torch.json")
END
}

# The rest are generated, since few machines can record them at this size.

# A simulated machine of 8 CPUs and 200 threads.
make_ftrace() {
    "${TRACEPIPE_BUILD:-$project/build}/tests/generate-ftrace" 3000000 >ftrace.txt
}

# Calls of two nested scopes and a mark, on 8 threads that write in blocks.
make_grpc() {
    awk 'BEGIN {
        split("{ { . } }", types); split("call write sent write call", tags)
        for (i = 0; i < 750000; i++)
            printf "{\"t\": 1444250000.%09d, \"thd\": \"0x7f3a5c1f%d700\", \"type\": \"%s\", \"tag\": \"%s%d\", " \
                "\"file\": \"src/core/surface/call.c\", \"line\": %d, \"imp\": 0}\n",
                (int(i / 8000) * 1000 + i % 1000) * 900 + i * 7919 % 800, int(i / 1000) % 8,
                types[i % 5 + 1], tags[i % 5 + 1], int(i / 5) % 40, 100 + i % 5
    }' >grpc.txt
}

# A build of 300,000 steps, some 60 at a time.
make_ninja() {
    awk 'BEGIN {
        print "# ninja log v5"
        for (i = 0; i < 300000; i++)
            printf "%d\t%d\t1700000000%09d\tobj/part%d/file%d.o\t%x\n",
                10000 + i * 10 - i * 7919 % 1201, 10000 + i * 10, i, i % 997, i, i * 6151
    }' >ninja.log
}

(($#)) || set -- clang clang_build small cmake tsc chrome node uftrace perf perf_build dwarf inlined ftrace grpc ninja
for name; do
    [[ -e $name.done ]] && continue
    "make_$name"
    touch "$name.done"
done
