# Puts the length before standard input, as the file exporter of OpenTelemetry's collector does.
frame() {
    local message
    message=$(mktemp "$BATS_FILE_TMPDIR/message.XXXXXX")
    cat >"$message"
    printf '%b' "$(printf '%08x' "$(wc -c <"$message")" | sed 's/../\\x&/g')"
    cat "$message"
}
