# What the scripts share: where things are, and installing what is lacking.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${TARE_CACHE:-~/.cache/tare}

say() {
  printf '==> %s\n' "$*" >&2
}

fail() {
  printf '%s: %s\n' "$(basename "$0")" "$*" >&2
  exit 1
}

# install_packages NAME...: installs those of these Debian packages that are lacking.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "This is not Debian, so nothing is installed. Needed, by their Debian names: $*"
    return
  fi
  local package log lacking=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *?i\ * ]] || lacking+=("$package")
  done
  ((${#lacking[@]})) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null ||
      fail "there is no sudo. As root, run this and then try again:
  apt-get update && apt-get install --no-install-recommends ${lacking[*]}"
    as_root=(sudo)
  fi
  # Without it Java's packages fail halfway, and leave dpkg to be repaired.
  [[ -e /proc/self ]] || fail "/proc is not mounted. In a chroot, run: mount -t proc proc /proc"

  say "Installing with apt-get, which can take some minutes: ${lacking[*]}"
  "${as_root[@]}" apt-get update -qq || say "apt-get update failed; trying with the lists at hand"
  # A package's own complaint comes on standard output, among thousands of lines.
  log=$("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${lacking[@]}" 2>&1) ||
    fail "apt-get failed. Its last lines:
$(tail -n 40 <<<"$log")"
}

# install_groups GROUP...: the same, for groups of packages.txt. PROGRAM=PACKAGE there stands for a package
# that is needed only if the program is not on PATH already.
install_groups() {
  local group words word packages=()
  while read -r group words; do
    [[ " $* " == *" $group "* ]] || continue
    for word in $words; do
      [[ $word == *=* ]] && command -v "${word%=*}" >/dev/null && continue
      [[ " ${packages[*]} " == *" ${word#*=} "* ]] || packages+=("${word#*=}")
    done
  done <"$root/scripts/packages.txt"
  install_packages "${packages[@]}"
}

# Puts pytest, the linters and the tests' oracles on PATH, from a virtual environment in the cache.
use_python_tools() {
  local requirements=$root/scripts/requirements.txt venv=$cache/venv
  if ! cmp -s "$requirements" "$venv/requirements.txt"; then
    say "Installing with pip, into $venv: $(grep -v '^#' "$requirements" | paste -sd ' ')"
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements"
    cp "$requirements" "$venv/requirements.txt"
  fi
  PATH=$venv/bin:$PATH
}
