# Debian's source packages, through an apt state of its own in $sources_home. The system's is not touched.
# shellcheck shell=bash

: "${sources_home:?}"

private_apt() {
  apt-get -qq -o Dir::Etc::sourcelist="$sources_home/apt/sources.list" -o Dir::Etc::sourceparts=- \
    -o Dir::State::lists="$sources_home/apt/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$sources_home/apt" \
    -o APT::Architectures::=arm64 -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true \
    -o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false "$@"
}

# read_package_lists KINDS SUITE...: KINDS is "deb-src", or "deb deb-src".
read_package_lists() {
  [[ -e $sources_home/apt/done ]] && return
  local mirror kind suite keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  # shellcheck disable=SC2016 # apt's own placeholder
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | head -n 1)
  [[ $mirror ]] || { echo "no Debian mirror in apt's settings: run apt-get update" >&2; exit 1; }
  mkdir -p "$sources_home/apt/lists/partial"
  for suite in "${@:2}"; do
    for kind in $1; do echo "$kind [arch=amd64,arm64 signed-by=$keyring] $mirror $suite main"; done
  done >"$sources_home/apt/sources.list"
  private_apt update
  touch "$sources_home/apt/done"
}

# download_source PACKAGE[=VERSION] SHA256 FILE...: a mirror may lack the .dsc, and apt then fails after it has
# delivered the tarballs. So the hashes decide.
download_source() {
  local package=$1
  shift
  mkdir -p "$sources_home/downloads"
  (
    cd "$sources_home/downloads" || exit
    printf '%s  %s\n' "$@" | sha256sum --check --status 2>/dev/null && exit
    private_apt source --download-only "$package" || true
    printf '%s  %s\n' "$@" | sha256sum --check --quiet
  )
}
