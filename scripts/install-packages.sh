#!/usr/bin/env bash
# Installs the Debian 12 packages that are missing for each named purpose: build, test, package, bench, fuzz or lint.
set -euo pipefail

declare -A packages=(
  [build]="g++ cmake ninja-build ccache mold pkg-config libcaf-dev libabsl-dev nlohmann-json3-dev libsimdjson-dev
           libyaml-dev libcurl4-openssl-dev libssl-dev zlib1g-dev libbrotli-dev libspdlog-dev libcli11-dev
           prometheus-cpp-dev libcivetweb-dev libcpp-httplib-dev catch2 librapidcheck-dev libbenchmark-dev
           libboost1.81-dev libjemalloc-dev libre2-dev tao-pegtl-dev"
  [test]="python3 openssl etcd-server chromium chromium-driver dpkg-dev file"
  [package]="dpkg-dev file"
  [bench]="python3 openssl etcd-server time"
  [fuzz]="clang-19 libclang-rt-19-dev"
  [lint]="git clang-format-19 clang-tidy-22 shellcheck flake8 mypy eslint"
)

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian, so nothing is installed. $0 lists what troupe needs." >&2
  exit 0
fi

missing=()
for purpose in "$@"; do
  for package in ${packages[$purpose]}; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
done
((${#missing[@]} > 0)) || exit 0

echo "Installing: ${missing[*]}" >&2
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
