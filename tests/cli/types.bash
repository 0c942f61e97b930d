# only TYPE FIELDS [ARGUMENT...]: shows those fields of the events of one type.
only() {
    trace-fmt --fields "type,$2" "${@:3}" | sed -n "s/^$1\t//p"
}
