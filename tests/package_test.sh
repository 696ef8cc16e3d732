#!/usr/bin/env bash
# Installs the build in $1 both ways, and one from a clone, outside the checkout, and uses them there.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cmake --install "$1" --prefix installed >/dev/null
cpack --config "$1/CPackConfig.cmake" >/dev/null
dpkg-deb --extract troupe_*.deb unpacked

# Each library that it loads must come from a package that it depends on.
depends=$(dpkg-deb --field troupe_*.deb Depends)
for library in $(readelf -d unpacked/usr/bin/troupe | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p'); do
  owner=$(dpkg-query --search "*/$(dpkg-architecture --query DEB_HOST_MULTIARCH)/$library" | sed -n '1s/:.*//p')
  [[ ", $depends" == *", $owner"* ]] || { echo "it does not depend on $owner, for $library" && exit 1; }
done

prefixes=(installed unpacked/usr)
# A clone's build is quick only if ccache has the objects of this one. So it gets the files as they are, uncommitted too.
if grep -q '^CCACHE:FILEPATH=/' "$1/CMakeCache.txt" && [[ $1 -ef $checkout/build && -e $checkout/.git ]]; then
  git init --quiet --bare origin.git
  in_origin=(git -C "$checkout" --git-dir "$PWD/origin.git" --work-tree . -c user.name=test -c user.email=test@example.com)
  "${in_origin[@]}" add --all
  "${in_origin[@]}" commit --quiet --no-gpg-sign --message "The working tree"
  git clone --quiet "file://$PWD/origin.git" clone
  make -C clone build >clone.log || { tail -50 clone.log && exit 1; }
  cmake --install clone/build --prefix cloned >/dev/null
  rm -rf clone origin.git
  prefixes+=(cloned)
fi

# The server's first line names its port.
serves_page() {
  local url output server
  exec {output}< <(exec troupe simulate -f "$1" --serve --listen 127.0.0.1:0)
  server=$!
  # shellcheck disable=SC2064
  trap "kill $server" EXIT
  read -r _ url _ <&"$output"
  python3 -c 'import sys, urllib.request as web
print(web.build_opener(web.ProxyHandler({})).open(sys.argv[1], timeout=60).read().decode())' "$url" >page.html
  grep -F '<title>' page.html
  for _ in {1..600}; do
    kubectl-troupe jobs -A --state running --server "$url" >jobs.txt && [[ -s jobs.txt ]] && return
    sleep 0.1
  done
  return 1
}

for prefix in "${prefixes[@]}"; do
  (
    PATH=$PWD/$prefix/bin:$PATH
    troupe --version | grep -E '^troupe [0-9.]+$'
    troupe simulate -f "$prefix/share/doc/troupe/examples" -o json | grep -E '"bound": [1-9]'
    # shellcheck disable=SC1091
    source "$prefix/share/bash-completion/completions/troupe"
    COMP_WORDS=(troupe sim) COMP_CWORD=1
    _troupe
    [[ ${COMPREPLY[*]} == simulate ]]
    [[ $(kubectl_complete-troupe jo) == jobs ]]
    serves_page "$prefix/share/doc/troupe/examples"
  )
done
