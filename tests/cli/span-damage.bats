#!/usr/bin/env bats
# Spans that are cut or have a flipped bit. `make test` tries a sample, `make test-slow` every byte.
# bats file_tags=native
load common
load spans
load ../faults/sweeps

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp "$DATA"/shop.* .
    for id in 1 2; do
        assemble >$id.message <<END
1{ 1{ 1{ 1:"service.name" 2{ 1:"web" } } } 2{ 1{ 1:"scope" }
    2{ 1:"0123456789abcdef" 2:"span-id$id" 4:"span-id1" 5:"page" 9{ 1:"n" 2{ 3:7 } } 11{ 2:"retry" } } } }
END
    done
    cat ./*.message >plain.pb
    for message in ./*.message; do frame <"$message"; done >framed.pb
    for message in ./*.message; do zstd <"$message" | frame; done >zstd.pb
    for line in 1 2; do sed -n ${line}p shop.otlp.jsonl | zstd | frame; done >zstd-json.pb
}

@test "spans are cut unnoticed only between two documents or messages" {
    # A document is whole with or without its newline, and "[" is an empty trace of Chrome's.
    for pair in shop.jaeger.json:1 shop.zipkin.json:2 shop.otlp.jsonl:3 {plain,framed,zstd,zstd-json}.pb:1; do
        echo "$pair"
        local file=$BATS_FILE_TMPDIR/${pair%:*}
        STRIDE=5 damage cut "$file"
        [ "$(awk -v size="$(wc -c <"$file")" '$2 == 0 && $1 < size' outcomes | wc -l)" -le "${pair#*:}" ]
        none_where '(status != 0 && !is_told) || (at >= 100 && status == 2)'
    done
}

@test "no flipped bit in spans crashes or hangs a reader, and every failure has a message" {
    for file in "$BATS_FILE_TMPDIR"/{shop.*,*.pb}; do
        STRIDE=11 damage flip "$file"
        none_where 'status != 0 && !is_told'
    done
}
