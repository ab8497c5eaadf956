#!/usr/bin/env bash
# The processor time of a clean debug build of the library, the best of six. Given a commit, it builds that one in turns.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/other"
[ $# = 0 ] || git archive "$1" | tar -x -C "$work/other"

seconds() {
  rm -rf "$work/build"
  /usr/bin/time -f '%U %S' -o "$work/time" swift build --package-path "$1" --scratch-path "$work/build" \
    --target LocalResources >"$work/log" 2>&1 || { cat "$work/log" >&2; exit 1; }
  awk '{ print $1 + $2 }' "$work/time"
}

for _ in 1 2 3 4 5 6; do
  seconds . >>"$work/ours"
  [ $# = 0 ] || seconds "$work/other" >>"$work/baseline"
done
best() { sort -n "$work/$1" | head -n 1; }
echo "A clean debug build: $(best ours) s"
[ $# = 0 ] || echo "At $1: $(best baseline) s"
