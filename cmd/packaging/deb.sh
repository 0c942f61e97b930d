#!/usr/bin/env bash
# Makes a Debian package of a tree that `make install PREFIX=/usr` has filled.
# Usage: deb.sh TREE VERSION MAINTAINER OUTPUT    from the top of the source, with SOURCE_DATE_EPOCH set
set -euo pipefail
umask 022
tree=$(realpath "$1") version=$2 maintainer=$3 output=$4
doc=$tree/usr/share/doc/tracepipe
# The tools load these on first use, so dpkg-shlibdeps does not see them.
loaded_libraries='libarchive13, libtracecmd1'

write_documents() {
    cp LICENSE "$doc/copyright"
    gzip -9n >"$doc/changelog.gz" <<EOF
tracepipe ($version) unstable; urgency=medium

  * Version $version.

 -- $maintainer  $(date -uR -d "@$SOURCE_DATE_EPOCH")
EOF
    find "$tree/usr/share/man" -type f -exec gzip -9n {} +
}

# dpkg-shlibdeps works only inside a source package, so it is given an empty one.
shared_libraries() (
    cd "$tree/.."
    mkdir -p debian
    : >debian/control
    dpkg-shlibdeps -O "$tree"/usr/bin/* | sed 's/^shlibs:Depends=//'
)

write_control() {
    local depends
    mkdir "$tree/DEBIAN"
    depends=$(shared_libraries)
    (cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
    cat >"$tree/DEBIAN/control" <<EOF
Package: tracepipe
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$tree/usr" | cut -f1)
Depends: $depends, $loaded_libraries
Suggests: libdebuginfod1, liblzma-dev, libyajl-dev, libzstd-dev, zlib1g-dev, libdw-dev, libelf-dev, libiberty-dev, systemtap-sdt-dev
Section: devel
Priority: optional
Description: filters that record, sort, aggregate and print performance traces
 These small tools read Chrome, Perfetto, perf, ftrace, pprof and OpenTelemetry
 traces of any size in bounded memory, and turn them into tables, call trees,
 flame graphs, timelines and SQL.
 .
 The package also holds the headers and the library that a C or C++ program
 traces itself with. To build a filter of your own, add the suggested packages.
EOF
}

strip --remove-section=.comment --remove-section=.note "$tree"/usr/bin/*
strip --strip-debug --remove-section=.comment --enable-deterministic-archives "$tree"/usr/lib/*/*.a
write_documents
write_control
dpkg-deb --root-owner-group --build "$tree" "$output"
