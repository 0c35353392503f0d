#!/usr/bin/env bash
# Set-up and the demo on an old cluster node: in a chroot with CentOS 7's glibc 2.17, and Python 3.9 as its only Python.
# It needs root. Arguments go to run.sh.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
tools=$scratch/shared/tools system=$scratch/system

"$root/.venv/bin/python" "$root/utils/conda_forge.py" "$tools" sysroot_linux-64=2.17 bash coreutils python=3.9 pip
cp -a "$tools/x86_64-conda-linux-gnu/sysroot" "$system"
mkdir -p "$system"/{dev,proc,tmp,etc/ssl/certs,usr/bin} "$system$scratch/shared"
ln -sf "$tools"/bin/* "$system/usr/bin"
ln -sf bash "$system/usr/bin/sh"
ln -s usr/bin "$system/bin"
cp -L /etc/{hosts,resolv.conf,passwd,group} "$system/etc"
cp -L /etc/ssl/certs/ca-certificates.crt "$system/etc/ssl/certs"
git clone --quiet "$root" "$scratch/shared/clone"

# The mounts exist only in this namespace, and end with it.
unshare --mount bash -es -- "$system" "$scratch/shared" "$@" <<'END'
system=$1 shared=$2
mount --bind "$shared" "$system$shared"
mount --rbind /dev "$system/dev"
mount -t proc proc "$system/proc"
chroot "$system" /usr/bin/env --chdir "$shared/clone" HOME="$shared/home" PATH=/usr/bin ./run.sh "${@:3}" </dev/null
END
