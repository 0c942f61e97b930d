#!/usr/bin/env bash
# Unpacks Debian's arm64 packages, and those they depend on, without touching the system's own.
# Usage: arm64-root.sh DIRECTORY PACKAGE...
set -euo pipefail
root=$1 work=$1.apt
shift

rm -rf "$work"
mkdir -p "$work"/{lists/partial,archives/partial,root/usr/lib}
: >"$work/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::Cache="$work"
    -o Dir::State="$work" -o Dir::State::status="$work/status")
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends -y "$@"

ln -s usr/lib "$work/root/lib"
for package in "$work"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$work/root"
done

# Absolute links would lead out of the directory; the C library comes with the cross compiler.
find "$work/root" -type l -lname '/*' -print0 | while IFS= read -rd '' link; do
    ln -sfnr "$work/root$(readlink "$link")" "$link"
done
rm -f "$work"/root/usr/lib/aarch64-linux-gnu/lib[cm].{so,a}
mv "$work/root" "$root"
rm -r "$work"
