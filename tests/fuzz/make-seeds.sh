#!/bin/bash
# Fills a directory with the small inputs that the tests of the readers give to the tools, and
# with some of them in the formats that the tools write. Usage: make-seeds.sh DIRECTORY
set -eu
tests=$(cd "$(dirname "$0")/../cli" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/bin" "$work/piped" "$work/seeds"

# Stand-ins keep what is piped in; bats keeps the files.
for tool in trace-fmt trace-callgraph trace-link trace-critical; do
    cat >"$work/bin/$tool" <<END
#!/bin/sh
tee "\$(mktemp -p '$work/piped')" | '$(command -v $tool)' "\$@"
END
    chmod +x "$work/bin/$tool"
done
PATH=$work/bin:$PATH TMPDIR=$work bats --no-tempdir-cleanup \
    "$tests"/{files,json,json-mended,json-samples,ftrace,ninja,perf-data,perfetto-read,stack-text,sched}.bats \
    "$tests"/{unwind,perf-script-columns,pprof,speedscope,strace,bpftrace,spans,link,critical,trace-dat}.bats \
    </dev/null >/dev/null 2>&1 || true
rm -r "${work:?}/bin"

"$TRACEPIPE_BUILD/tests/generate-json" mixed 40 >"$work/piped/mixed"
for format in otlp protobuf jaeger zipkin; do
    "$TRACEPIPE_BUILD/tests/generate-spans" $format 1 1 >"$work/piped/$format"
done
find "$work" "$tests/data" -type f ! -name 'bats.*' -size +8c -size -8k -exec sha1sum {} + | sort -uk1,1 |
    while read -r sum path; do cp "$path" "$work/seeds/$sum"; done

count=0
converters=(trace-sort trace-slice trace-link trace-callgraph 'trace-fmt --perfetto' 'trace-stat --json'
    'trace-fmt --json' 'trace-fmt --pprof' 'gzip -c' 'zstd -c' 'xz -c' 'bzip2 -c' 'iconv -f LATIN1 -t UTF-16'
    'tar -b1 -c' 'zip -qj -')
for seed in "$work"/seeds/*; do
    ${converters[count++ % ${#converters[@]}]} "$seed" >"$seed.out" 2>/dev/null || rm "$seed.out"
done
"$TRACEPIPE_BUILD/tests/generate-trace-dat" <"$tests/data/handoff.ftrace" >"$work/seeds/trace.dat"
# atrace's text lies in a zlib stream. If that is not compressed, a mutation changes just the text.
{
    echo TRACE:
    node -e 'process.stdout.write(zlib.deflateSync(fs.readFileSync(0), { level: 0 }))'
} <"$tests/data/handoff.ftrace" >"$work/seeds/atrace"
mv "$work/seeds" "$1"
