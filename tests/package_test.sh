#!/usr/bin/env bash
# Installs the build in $1 both ways, outside the checkout, and uses it there.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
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

for prefix in installed unpacked/usr; do
  (
    PATH=$PWD/$prefix/bin:$PATH
    troupe --version | grep -E '^troupe [0-9.]+$'
    troupe simulate -f "$prefix/share/doc/troupe/examples" -o json | grep -E '"bound": [1-9]'
    # shellcheck disable=SC1091
    source "$prefix/share/bash-completion/completions/troupe"
    COMP_WORDS=(troupe sim) COMP_CWORD=1
    _troupe
    [[ ${COMPREPLY[*]} == simulate ]]
  )
done
