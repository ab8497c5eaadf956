#!/usr/bin/env bash
# The processor time of a clean debug build of the library, against that of the first release. Each is the best of three.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/first"
git archive 1ed5204 | tar -x -C "$work/first"

seconds() {
  rm -rf "$work/build"
  /usr/bin/time -f '%U %S' -o "$work/time" swift build --package-path "$1" --scratch-path "$work/build" \
    --target LocalResources >"$work/log" 2>&1 || { cat "$work/log" >&2; exit 1; }
  awk '{ print $1 + $2 }' "$work/time"
}

for _ in 1 2 3; do
  seconds . >>"$work/ours"
  seconds "$work/first" >>"$work/baseline"
done
awk -v ours="$(sort -n "$work/ours" | head -n 1)" -v baseline="$(sort -n "$work/baseline" | head -n 1)" 'BEGIN {
  printf "%-52s%10.1f %10.1f s  %7.2fx  target 1.30x%s\n", "A clean debug build, against the first release", ours,
    baseline, ours / baseline, ours / baseline <= 1.3 ? "" : "  MISSED" }'
