#!/usr/bin/env bash
# Checks the format and lints all code, tests included. The argument is how many jobs to run at once.
set -euo pipefail
cd "$(dirname "$0")/.."

files() { git ls-files -z -co --exclude-standard "$@"; }

files '*.cpp' '*.hpp' | xargs -0 clang-format-19 --dry-run --Werror
files '*.sh' .ci/run | xargs -0 shellcheck
files '*.py' | xargs -0 flake8 --max-line-length 120
# Only Debian's own Node.js looks there by itself.
files '*.js' | NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs xargs -0 eslint --format unix
mypy --strict scripts bench

# The include rule of docs/architecture.md.
forbid() {
  if git grep --untracked -nE "^#include [<\"]($2)" -- "$1"; then
    echo "$1/ may not include the above" >&2
    return 1
  fi
}
forbid core 'caf/|curl/|thread|messages/|runtime/|actors/|adapters/|cli/'
# Each folder of core/ includes only those before it.
core=(model cel config admission events ledger placement config_file planning scheduling status binding explain replay federation election)
diff <(printf '%s\n' "${core[@]}" | sort) <(git ls-files core | cut -d/ -f2 | sort -u)
for ((i = 1; i < ${#core[@]}; i++)); do
  forbid "core/${core[i - 1]}" "core/($(IFS='|' && echo "${core[*]:i}"))/"
done
forbid messages 'runtime/|actors/|adapters/|cli/'
forbid runtime 'actors/|adapters/|cli/'
forbid actors 'adapters/|cli/'
forbid adapters 'actors/|cli/'

cmake --preset lint --log-level=WARNING
# The largest units go first, so that no core is left idle at the end.
# Clang lacks some of GCC's warnings, and finds deprecated calls inside GCC 12's own std::stable_sort.
sed -nE 's/^ *"file": "(.*)",?$/\1/p' build/lint/compile_commands.json | xargs -d '\n' ls -S |
  xargs -d '\n' -n 1 -P "${1:-2}" --verbose clang-tidy-22 -p build/lint --quiet --config-file .clang-tidy \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-deprecated-declarations
