#!/usr/bin/env bash
# Prints who maintains a Debian package that is made here, as "Name <address>". Debian's own
# variables come first, then git's user.
set -euo pipefail

from_git() {
    git config "user.$1" 2>/dev/null || true
}

if [[ -n ${DEB_MAINTAINER:-} ]]; then
    echo "$DEB_MAINTAINER"
    exit
fi

name=${DEBFULLNAME:-} address=${DEBEMAIL:-$(from_git email)}
if [[ $address =~ ^(.*[^ ])\ *\<(.*)\>$ ]]; then
    name=${name:-${BASH_REMATCH[1]}} address=${BASH_REMATCH[2]}
fi
name=${name:-$(from_git name)}
if [[ -z $address ]]; then
    echo "the package needs a maintainer: set DEBEMAIL to 'Name <address>', or git's user.email" >&2
    exit 2
fi
echo "${name:-${address%@*}} <$address>"
