# Shared by the tests of inputs that hold samples.

# Prints folded stacks with their counts. The user's own ~/.debug stays out of it.
stacks() {
    HOME=$PWD trace-callgraph "$@" | trace-fmt --folded --weight count
}

# fields_of TYPE FIELDS [FILE]: prints those fields of the events of one type.
fields_of() {
    trace-fmt --fields "type,$2" "${@:3}" | sed -n "s/^$1\t//p"
}
