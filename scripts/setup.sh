# shellcheck shell=bash
# Installs what the other scripts need, on Debian or Ubuntu.  Sourced by them.
#
#   PG_CONFIG       use this server, and install none
#   FASTCOPY_CACHE  where conda-forge's servers and clients are kept

# Root's servers run as "nobody", who cannot look into root's home.
if ((EUID == 0)); then
	cache=${FASTCOPY_CACHE:-/var/cache/fastcopy}
else
	cache=${FASTCOPY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/fastcopy}
fi
package_lists_fresh=false

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

major_version() {
	"$1" --version | grep -oE '[0-9]+' | sed -n 1p
}

is_installed() {
	[[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

update_package_lists() {
	$package_lists_fresh || as_root apt-get update -qq
	package_lists_fresh=true
}

install_packages() {
	local package plan absent=()
	for package; do
		is_installed "$package" || absent+=("$package")
	done
	((${#absent[@]})) || return 0

	echo "Installing ${absent[*]}"
	update_package_lists
	plan=$(apt-get install -s --no-install-recommends "${absent[@]}")
	if grep -E '^Inst postgresql-([0-9]+|common) \[' <<<"$plan" >&2; then
		die "this would upgrade and restart your PostgreSQL server;" \
			"upgrade it when it suits you, then run this again"
	fi
	as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
		apt-get install -qq -y --no-remove --no-install-recommends \
		"${absent[@]}" >/dev/null
}

# Left alone, the server's package creates a cluster and starts every cluster.
install_server_package() (
	local no_cluster=/etc/postgresql-common/createcluster.d/fastcopy.conf
	local no_start=/usr/sbin/policy-rc.d temporary=()

	trap 'as_root rm -f "${temporary[@]}"' EXIT
	temporary+=("$no_cluster")
	echo 'create_main_cluster = false' |
		as_root install -D -m 644 /dev/stdin "$no_cluster"
	if [[ ! -e $no_start ]]; then
		temporary+=("$no_start")
		printf '#!/bin/sh\nexit 101\n' | as_root install /dev/stdin "$no_start"
	fi
	install_packages "$1"
)

# Sets PG_CONFIG: to the newest packaged server on this machine that fastcopy
# supports, or else to the one that the distribution ships.
install_build_tools() {
	local major
	install_packages gcc libc6-dev make pkg-config libkrb5-dev libssl-dev \
		libdeflate-dev liblz4-dev libzstd-dev zlib1g-dev
	[[ -z ${PG_CONFIG:-} ]] || return 0

	for major in 18 17 16 15 14 ''; do
		[[ ! -x /usr/lib/postgresql/$major/bin/postgres ]] || break
	done
	if [[ -z $major ]]; then
		update_package_lists
		major=$(apt-cache depends postgresql |
			sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p')
		((major >= 14)) || die "fastcopy needs PostgreSQL 14 or later," \
			"and this system ships ${major:-none}; set PG_CONFIG to another"
		install_server_package "postgresql-$major"
	fi
	install_packages "postgresql-server-dev-$major"
	export PG_CONFIG=/usr/lib/postgresql/$major/bin/pg_config
}

# conda_environment NAME PACKAGE...: makes $cache/NAME, if micromamba is there.
conda_environment() {
	local prefix=$cache/$1
	shift
	if [[ ! -s $prefix/conda-meta/history ]]; then
		command -v micromamba >/dev/null || return 1
		echo "Installing $* from conda-forge in $prefix"
		rm -rf "$prefix"
		(umask 022 && micromamba create -q -y -p "$prefix" \
			--override-channels -c conda-forge "$@" >/dev/null) ||
			die "could not install $*"
	fi
}
