#!/usr/bin/env bats
# Each way to ship gives tools and a library that work once the source is gone.

load common

# Installs the source in ./source, unoptimised for speed, and deletes it.
install_and_check() {
    fresh_make -C source install PREFIX="$PWD/prefix" CFLAGS=-O0 "$@"
    rm -rf source
    use_prefix "$PWD/prefix"
    check_main_job
    check_own_filter
}

@test "from a clone, with CC and LDFLAGS of the user's" {
    git clone -q "file://$(realpath "$ROOT")" source
    install_and_check CC=clang LDFLAGS=-Wl,--build-id=0x5eed5eed
    expect_in "$(readelf -n -p .comment prefix/bin/trace-fmt)" 5eed5eed
    expect_in "$(readelf -p .comment prefix/bin/trace-fmt)" clang
}

@test "from the tarball, which holds every file of the project" {
    fresh_make -C "$ROOT" dist BUILD="$PWD"
    mkdir source
    tar -xf tracepipe-*.tar.gz --strip-components=1 -C source
    git -C "$ROOT" ls-files -z | (cd source && xargs -0 ls >/dev/null)
    install_and_check
}

@test "from the Debian package, in which lintian finds no error" {
    DEB_MAINTAINER='' DEBFULLNAME='' DEBEMAIL='Package Test <package-test@tracepipe.test>' make_built deb
    deb=$TRACEPIPE_BUILD/tracepipe_$(trace-fmt --version | cut -d' ' -f3)_$(dpkg --print-architecture).deb
    lintian --fail-on error "$deb"
    expect_in "$(dpkg-deb --field "$deb" Depends)" libsqlite3-0
    dpkg-deb --field "$deb" Maintainer | expect_lines 'Package Test <package-test@tracepipe.test>'
    dpkg-deb --extract "$deb" root
    use_prefix "$PWD/root/usr"
    export PKG_CONFIG_SYSROOT_DIR=$PWD/root
    check_main_job
    check_own_filter
}

@test "the maintainer is DEBEMAIL or else git's user, and never made up" {
    unset DEB_MAINTAINER DEBFULLNAME DEBEMAIL
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null
    maintainer=$ROOT/cmd/packaging/maintainer.sh
    git init -q .
    run -2 "$maintainer"
    expect_in "$output" DEBEMAIL
    git config user.name Git
    git config user.email git@tracepipe.test
    "$maintainer" | expect_lines 'Git <git@tracepipe.test>'
    DEBEMAIL=deb@tracepipe.test DEBFULLNAME=Deb "$maintainer" | expect_lines 'Deb <deb@tracepipe.test>'
}

@test "static tools need no loader and no library" {
    make_built static
    cp -R "$TRACEPIPE_BUILD/static/bin" .
    for tool in bin/*; do
        [[ $(readelf -ld "$tool") != *@(INTERP|NEEDED)* ]]
    done
    bin/trace-record -o t.zst -- true
    bin/trace-sql --tsv 'select name from slice' t.zst | expect_lines name true
}
