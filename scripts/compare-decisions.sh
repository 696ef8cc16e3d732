#!/usr/bin/env bash
# Shows that a change alters no decision: two builds must make the same writes, in the same order, on the fault
# simulation's seeded clusters. Arguments: two build folders, and how many seeds.
set -euo pipefail

seeds=${3:-200}
differing=0
for ((seed = 1; seed <= seeds; seed++)); do
  before=$("$1/tests/troupe_faults" "$seed" 2>/dev/null)
  after=$("$2/tests/troupe_faults" "$seed" 2>/dev/null)
  if [[ $before != "$after" ]]; then
    echo "seed $seed differs first at:"
    diff <(echo "$before") <(echo "$after") | head -n 4 || true
    differing=$((differing + 1))
  fi
done
echo "$((seeds - differing)) seeds are the same, $differing differ"
((differing == 0))
