#!/usr/bin/env bash
# Runs fuzz targets side by side: fuzz.sh SECONDS [TARGET...]. Logs, corpora and findings stay in build/fuzz/runs/.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=$1
shift
(($# > 0)) || set -- tests/fuzz/samples/*

declare -A started
for sample in "$@"; do
  target=$(basename "$sample")
  folder=build/fuzz/runs/$target
  mkdir -p "$folder/corpus"
  more=()
  [[ $target != manifest ]] || more=(examples docs/examples)
  TROUPE_FUZZ_TARGET=$target build/fuzz/tests/troupe_fuzz -max_total_time="$seconds" -max_len=4096 -rss_limit_mb=8192 \
    -artifact_prefix="$folder/" "$folder/corpus" "tests/fuzz/samples/$target" "${more[@]}" 2>"$folder/log" &
  started[$target]=$!
done

status=0
for target in "${!started[@]}"; do
  wait "${started[$target]}" || status=1
  echo "$target: $(grep -E '^Done|Test unit written' "build/fuzz/runs/$target/log")"
done
exit $status
