#!/usr/bin/env bash
# Installs what `make dist` built in each way that a user can, and verifies captures with it.
# Needs root on Debian, with rpm and man-db. It installs the .deb, and purges it afterwards.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
dist=$checkout/dist

fail() {
	echo "dist-check: $*" >&2
	exit 1
}

((EUID == 0)) || fail "installing the .deb takes root"
for program in dpkg rpm man git go; do
	command -v "$program" >/dev/null || fail "needs $program"
done
[[ -f $dist/SHA256SUMS ]] || fail "run make dist first"
! dpkg -s ibscript &>/dev/null || fail "the package ibscript is installed, and this check would remove it"

work=$(mktemp -d)
trap 'rm -rf "$work"; dpkg --purge ibscript &>/dev/null' EXIT
cd "$work"
cp "$checkout/stdlib/testdata/rc-psn-wrap.pcap" good.pcap
cp "$checkout/cmd/ibscript/internal/cli/demo.pcap" damaged.pcap

# verifies PROGRAM: it passes a soft-RoCE capture, and finds the damaged packet in another.
verifies() {
	local status=0
	"$1" verify good.pcap >verdict || fail "$1 does not pass good.pcap"
	grep '^PASS' verdict
	"$1" verify damaged.pcap >verdict || status=$?
	if ((status != 1)) || ! grep -q link.icrc verdict; then
		fail "$1 misses the fault in damaged.pcap"
	fi
	"$1" version
}

arch=$(dpkg --print-architecture)
deb=$(echo "$dist"/*_"$arch".deb)
rpm=$(echo "$dist"/*."$(uname -m)".rpm)

echo "== checksums"
(cd "$dist" && sha256sum --check --quiet SHA256SUMS)

echo "== archives"
for kind in "$arch" "$arch-static"; do
	tar -xzf "$dist"/ibscript-*-linux-"$kind".tar.gz
	folder=$(echo ibscript-*-linux-"$kind")
	verifies "$folder/ibscript"
	version=${folder#ibscript-}
	[[ $("$folder/ibscript" version) == *" v${version%-linux-*} "* ]] || fail "$folder has another version"
	grep -q uplot/LICENSE "$folder/THIRD-PARTY-LICENSES" || fail "$folder lacks uPlot's licence"
done
! ldd "$folder/ibscript" &>/dev/null || fail "$folder is not static"

echo "== .deb"
# Container images tell dpkg to leave out manuals.
dpkg --path-include='/usr/share/*' --install "$deb" >/dev/null
verifies /usr/bin/ibscript
man ibscript-verify >page
grep -q -e --junit page || fail "man ibscript-verify does not show the flags"
for page in /usr/share/man/man1/ibscript*.1.gz; do
	warnings=$(man --warnings --local-file "$page" 2>&1 >/dev/null)
	[[ -z $warnings ]] || fail "$page: $warnings"
done
bash -c '. /usr/share/bash-completion/completions/ibscript && complete -p ibscript' >/dev/null
[[ -f /usr/lib/udev/rules.d/70-ibscript.rules ]] || fail "the udev rule is missing"
dpkg --purge ibscript >/dev/null
[[ ! -e /usr/bin/ibscript && ! -e /usr/share/doc/ibscript ]] || fail "purging leaves files"

echo "== .rpm"
dpkg --fsys-tarfile "$deb" | tar -t | sed -e '\|/$|d' -e 's|^\.||' -e 's|zsh/vendor-completions|zsh/site-functions|' | sort >deb.list
rpm --dbpath "$work/rpmdb" -qplv "$rpm" | awk '!/^d/ { print $NF }' | sort >rpm.list
diff deb.list rpm.list || fail "the .deb and the .rpm hold different files"
echo "$(wc -l <rpm.list) files, as in the .deb"

echo "== go install, in a clone of the last commit"
git clone --quiet "file://$checkout" clone
(cd clone && GOBIN=$work/gobin go install -buildvcs=auto ./cmd/ibscript) # the default, unless GOFLAGS changes it
rm -rf clone
verifies gobin/ibscript
[[ $(gobin/ibscript version) == "ibscript version v"* ]] || fail "go install gives no version"

echo "dist-check: passed"
