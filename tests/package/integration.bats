#!/usr/bin/env bats
# What `make install` gives to CMake and to the shells, tried in those programs.
# shellcheck disable=SC2016

load common

setup_file() {
    export INSTALLED=$BATS_FILE_TMPDIR/moved
    make_built install PREFIX="$BATS_FILE_TMPDIR/prefix"
    mv "$BATS_FILE_TMPDIR/prefix" "$INSTALLED"
    use_prefix "$INSTALLED"
}

@test "CMake finds the package, even after a move, and refuses a later version" {
    cat >CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(tracepipe 999 QUIET)
if(tracepipe_FOUND)
  message(FATAL_ERROR "found a version that is not there")
endif()
find_package(tracepipe 0.1 REQUIRED)
add_executable(traced $EXAMPLES/client-server.c)
target_link_libraries(traced tracepipe::tracepipe)
add_executable(filter $EXAMPLES/throughput.c)
target_link_libraries(filter tracepipe::pipeline)
EOF
    cmake -S . -B out -DCMAKE_PREFIX_PATH="$INSTALLED"
    fresh_make -C out
    trace-record -- out/traced 3 | out/filter >t
    trace-fmt --strict t
}

# Each prints what its shell offers at the end of the line $1.
bash_offers() {
    XDG_DATA_DIRS=$INSTALLED/share bash -c '
        source /usr/share/bash-completion/bash_completion
        COMP_LINE=$1 COMP_POINT=${#1}
        read -ra COMP_WORDS <<<"$1"
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        __load_completion "${COMP_WORDS[0]}"
        "_${COMP_WORDS[0]//-/_}" 2>/dev/null
        printf "%s\n" "${COMPREPLY[@]}"' - "$1" | sort -u
}

fish_offers() {
    HOME=$BATS_FILE_TMPDIR fish --no-config -c '
        for file in $argv[1]/*.fish; source $file; end
        complete -C $argv[2]' "$INSTALLED/share/fish/vendor_completions.d" "$1" | cut -f1 | sort -u
}

# zsh completes only on a terminal, so this types the line and a tab, and gives the line after it.
zsh_completes() {
    timeout 60 zsh -fc '
        zmodload zsh/zpty
        zpty shell zsh -fi
        zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -uD"
        zpty -w shell "show() { print -r -- \$BUFFER >$3; exit; }; zle -N show; bindkey ^T show"
        zpty -wn shell "$2"$'\''\t\C-t'\''
        while zpty -r shell line; do :; done' - "$INSTALLED/share/zsh/site-functions" "$1" line
    xargs <line
}

@test "bash and fish offer every option of every tool" {
    for path in "$INSTALLED"/bin/*; do
        tool=${path##*/}
        options_of "$tool" | expect_same bash_offers "$tool --"
        options_of "$tool" | expect_same fish_offers "$tool --"
    done
}

@test "bash and fish offer files, directories and commands where those belong" {
    touch some.json
    mkdir symbols
    for offers in bash_offers fish_offers; do
        $offers 'trace-fmt so' | expect_lines some.json
        $offers 'trace-fmt -o so' | expect_lines some.json
        $offers 'trace-fmt --symfs s' | tr -d / | expect_lines symbols
        [ -z "$($offers 'trace-fmt --title so')" ]
        $offers 'trace-record -o t -- trace-callg' | expect_lines trace-callgraph
    done
}

@test "zsh completes options, files and commands" {
    touch some.json
    for path in "$INSTALLED"/bin/*; do
        zsh_completes "${path##*/} --vers" | expect_lines "${path##*/} --version"
    done
    zsh_completes 'trace-fmt --html -o so' | expect_lines 'trace-fmt --html -o some.json'
    zsh_completes 'trace-record -- trace-callg' | expect_lines 'trace-record -- trace-callgraph'
}
