#!/usr/bin/env bash
# Runs the README's two commands on a tarball in a new Debian root, which has make and nothing
# else, to show that the lists of packages are whole. Before that the Debian package must work
# there with what it depends on alone. It needs to be root.
# Usage: fresh-root.sh TARBALL DEB    with MIRROR for another Debian mirror than debootstrap's own
set -euo pipefail
tarball=$1 deb=$2
root=$(mktemp -d -p "${TMPDIR:-/var/tmp}" tracepipe-root.XXXXXX)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

# Each step mounts in a namespace of its own, so no mount outlives it.
inside() {
    # shellcheck disable=SC2016 # the inner shell expands these
    unshare --mount sh -ec '
        for folder in dev proc sys; do mount --rbind /$folder "$1/$folder"; done
        exec chroot "$1" env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive \
            bash -eo pipefail -c "$2"' - "$root" "$1"
}

unshare --mount debootstrap --variant=minbase --include=make bookworm "$root" ${MIRROR:+"$MIRROR"}
echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/throwaway"
cp /etc/hosts "$root/etc/hosts"

cp "$deb" "$root/tracepipe.deb"
inside 'apt-get update && apt-get install -y --no-install-recommends /tracepipe.deb'
inside 'trace-record -- true | trace-sort | trace-slice | trace-fmt --json |
    trace-sql --tsv "select name from slice" | grep -x true'
inside 'apt-get purge -y --autoremove tracepipe'

mkdir "$root/src"
tar -xf "$tarball" --strip-components=1 -C "$root/src"
inside 'cd /src && make deps demo && make deps test'
