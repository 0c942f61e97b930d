# Writes a JSON trace of complete events, one for each "NAME START DURATION [TID [DETAIL]]".
# Times are in microseconds.
slices() {
    printf '%s\n' "$@" | awk '{
        printf "%s{\"ph\":\"X\",\"name\":\"%s\",\"ts\":%s,\"dur\":%s,\"pid\":1,\"tid\":%d%s}\n",
            (NR > 1 ? "," : "["), $1, $2, $3, (NF > 3 ? $4 : 1),
            (NF > 4 ? ",\"args\":{\"detail\":\"" $5 "\"}" : "")
    } END { print "]" }'
}
