#!/usr/bin/env bash
# Usage: build-practice.sh OUT. Builds OUT/guest.qcow2 and OUT/id_ed25519 from the host's own distribution.
# It needs no root: mmdebstrap then works in a user namespace or under fakechroot.
set -Eeuo pipefail
here=$(cd "$(dirname "$0")" && pwd)
out=$1
work=$out/work
export PATH=$PATH:/usr/sbin:/sbin LC_ALL=C.UTF-8
umask 022
mkdir -p "$work/lists/partial"

# shellcheck source=/dev/null
. /etc/os-release
if [[ $ID == ubuntu || -n ${UBUNTU_CODENAME-} ]]; then
  origin=Ubuntu suite=${UBUNTU_CODENAME:-$VERSION_CODENAME} kernel=linux-image-virtual components=main,universe
else
  origin=Debian suite=${DEBIAN_CODENAME:-$VERSION_CODENAME} kernel=linux-image-amd64 components=main
fi

# The mirrors that the host's apt uses, with lists of our own: the host's may be stale or missing.
apt=(apt-get -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o Acquire::Languages=none)
"${apt[@]}" update || true
# shellcheck disable=SC2016 # apt expands these
"${apt[@]}" indextargets --format '$(CODENAME) $(REPO_URI) $(RELEASE)' 'Created-By: Packages' "Origin: $origin" |
  awk -v suite="$suite" -v components="${components/,/ }" \
    '$1 ~ "^" suite "(-updates|-security)?$" && $3 !~ /-(backports|proposed)$/ { print "deb", $2, $3, components }' |
  sort -u >"$work/sources.list"
options=(--components="$components" --aptopt='Acquire::Retries "3"')
while read -r proxy; do options+=(--aptopt="$proxy"); done < <(apt-config dump | grep -i -E '^Acquire::https?::Proxy')
if [[ ! -s $work/sources.list ]]; then
  echo "apt reached no source of $origin $suite." >&2
  exit 1
fi

bash "$here/build-boot.sh" "$work" "$kernel" &
boot_builder=$!

ssh-keygen -q -t ed25519 -N '' -C practice -f "$out/id_ed25519"
# A user namespace cannot read the caller's private folders, so the hook's files are copied into the tree.
mmdebstrap "${options[@]}" --variant=apt --include="$(xargs <"$here/packages")" \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/'{doc,locale}'/*' \
  --customize-hook='mkdir "$1/tmp/image"' \
  --customize-hook="sync-in $(printf %q "$here") /tmp/image" \
  --customize-hook="bash \"\$1/tmp/image/furnish.sh\" \"\$1\" practice '$(<"$out/id_ed25519.pub")'" \
  --customize-hook='rm -r "$1/tmp/image" "$1"/etc/dpkg/dpkg.cfg.d/*mmdebstrap' \
  "$suite" "$work/root.tar" <"$work/sources.list"
wait "$boot_builder"

mkdir "$work/root"
# Each kernel option skips work that this guest has no use for, and that is slow under emulation.
fakeroot bash -e -c 'tar -x -p --numeric-owner -f "$1.tar" -C "$1" && bash "$0" "$@"' \
  "$here/pack-disk.sh" "$work/root" "$work/boot" "$work/disk.raw" \
  initrd=initrd nokaslr cryptomgr.notests apparmor=0 audit=0 init_on_alloc=0
qemu-img convert -f raw -O qcow2 "$work/disk.raw" "$out/guest.qcow2"
rm -rf "$work"
