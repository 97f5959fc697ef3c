#!/usr/bin/env bash
# Usage: fetch-packages.sh OUT, on Debian. From the mirrors of the host's apt, it fills OUT with
#   root.tar  a system with systemd, and all that nginx and PostgreSQL depend on
#   boot/     its kernel
#   pool/     every version of nginx and PostgreSQL themselves, as Debian publishes them
set -Eeuo pipefail
here=$(cd "$(dirname "$0")" && pwd)
out=$1
work=$out/work
export PATH=$PATH:/usr/sbin:/sbin LC_ALL=C.UTF-8
umask 022
mkdir -p "$work/lists/partial" "$out/pool"

# shellcheck source=/dev/null
. /etc/os-release
apt=(-o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o Dir::State::Status=/dev/null -o Acquire::Languages=none)
# One dead third-party source fails the update.
apt-get "${apt[@]}" update || true
# shellcheck disable=SC2016 # apt expands these
apt-get "${apt[@]}" indextargets --format 'deb $(REPO_URI) $(CODENAME) main' 'Created-By: Packages' 'Origin: Debian' |
  grep -E " $VERSION_CODENAME(-updates|-security)? " | sort -u >"$work/sources.list"
apt+=(-o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/dev/null)

major=$(apt-cache "${apt[@]}" depends postgresql | sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p')
tested=(nginx nginx-common postgresql-{,client-}"$major")
mapfile -t versions < <(apt-cache "${apt[@]}" madison "${tested[@]}" | awk '{ print $1 "=" $3 }' | sort -u)
for version in "${versions[@]}"; do (cd "$out/pool" && apt-get "${apt[@]}" download "$version"); done

# The first of each set of alternatives, less the virtual packages, which the base system provides.
dependencies=$(apt-cache "${apt[@]}" depends --important -o APT::Cache::ShowOnlyFirstOr=true "${tested[@]}" |
  awk '/Depends: [^<]/ { print $2 }' | grep -v -x -F -f <(printf '%s\n' "${tested[@]}") | sort -u | xargs)

bash "$here/../../../demo/image/build-boot.sh" "$work" linux-image-amd64
options=(--aptopt='Acquire::Retries "3"')
while read -r proxy; do options+=(--aptopt="$proxy"); done < <(apt-config dump | grep -i -E '^Acquire::https?::Proxy')
mmdebstrap "${options[@]}" --variant=apt --include="systemd-sysv openssh-server sudo procps perl $dependencies" \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/'{doc,locale}'/*' \
  --customize-hook='chroot "$1" useradd -m -s /bin/bash -p "*" debian' \
  --customize-hook='rm "$1"/etc/dpkg/dpkg.cfg.d/99mmdebstrap "$1"/etc/apt/apt.conf.d/99mmdebstrap' \
  "$VERSION_CODENAME" "$out/root.tar" <"$work/sources.list"
mv "$work/boot" "$out/boot"
rm -rf "$work"
