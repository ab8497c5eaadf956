#!/usr/bin/env bash
# Measures `serve` against one nginx worker under wrk, and how `import` grows with the number of entries.
# Runs are interleaved, and each figure is the median of three. It needs nginx, wrk and GNU time.
#
#   Benchmarks/serve.sh .build/release/fixture-fetch
set -euo pipefail
[[ -x ${1:-} ]] || { echo "usage: Benchmarks/serve.sh PATH-TO-RELEASE-BINARY" >&2; exit 64; }
tool=$(realpath "$1")
PATH=$PATH:/usr/sbin
for program in nginx wrk time; do
  type -P $program >/dev/null || { echo "Install $program first." >&2; exit 1; }
done

work=$(mktemp -d)
servers=()
trap 'kill "${servers[@]}" 2>/dev/null; wait; rm -rf "$work"' EXIT
cd "$work"

# start_serve: sets $served and $pid.
start_serve() {
  rm -f url
  "$tool" serve -d Fixtures --quiet >url &
  pid=$!
  until [[ -s url ]]; do kill -0 $pid; sleep 0.05; done
  served=$(<url)
}

median() { sort -g | sed -n 2p; }

# rate URL: requests a second. Any error ends the benchmark.
rate() { wrk -t1 -c64 -d2s "$1" | awk '/Socket errors|Non-2xx/ { print >"/dev/stderr"; exit 1 } /Requests\/sec/ { print $2 }'; }

# Files of 2 KB: one that is sent as it is, and one with ten links to rewrite.
site=Fixtures/cdn.example.com
mkdir -p $site
head -c 2048 /dev/urandom >$site/cat.png
awk 'BEGIN {
  for (n = 0; n < 10; n++) items = items sprintf("%s{\"id\":%d,\"text\":\"%131s\",\"image\":\"https://cdn.example.com/%d.png\"}", n ? "," : "", n, "", n)
  printf "%-2048s", "[" items "]" }' >$site/feed.json

# nginx cannot choose a free port, so it takes over one that `serve` chose.
start_serve
kill $pid && wait $pid
baseline=$served
cat >nginx.conf <<CONF
daemon off; master_process off; pid nginx.pid; error_log stderr;
events { worker_connections 1024; }
http {
  access_log off; keepalive_requests 100000000;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server { listen ${baseline#http://}; root $work/Fixtures; }
}
CONF
nginx -p "$work" -c nginx.conf &
servers+=($!)
until [[ -s nginx.pid ]]; do kill -0 "${servers[0]}"; sleep 0.05; done
start_serve
servers+=($pid)

for file in cat.png feed.json; do
  for _ in 1 2 3; do
    rate "$baseline/cdn.example.com/$file" >>"$file.nginx"
    rate "$served/cdn.example.com/$file" >>"$file.serve"
  done
  awk -v file=$file -v ours="$(median <$file.serve)" -v theirs="$(median <$file.nginx)" 'BEGIN {
    printf "serve, 2 KB %-9s  %6.0f requests/s, nginx %6.0f: ratio %.2f (target: at least 0.5)\n", file, ours, theirs, ours / theirs }'
done

sizes=(1000 10000)
for count in "${sizes[@]}"; do
  awk -v count=$count 'BEGIN {
    printf "{\"log\":{\"entries\":["
    for (n = 0; n < count; n++) {
      printf "%s{\"request\":{\"method\":\"GET\",\"url\":\"https://api.example.com/items%s%d\"},", n ? "," : "", n % 2 ? "/" : "?page=", n
      printf "\"response\":{\"status\":200,\"headers\":[{\"name\":\"ETag\",\"value\":\"\\\"%d\\\"\"}],", n
      printf "\"content\":{\"mimeType\":\"application/json\",\"text\":\"{\\\"id\\\":%d,\\\"text\\\":\\\"%2030s\\\"}\"}}}\n", n, ""
    }
    print "]}}" }' >$count.har
done
for round in 1 2 3; do
  for count in "${sizes[@]}"; do
    # The import waits for the disk, and should not wait for what was written before it.
    sync -f .
    command time -a -o $count.times -f '%e %M' "$tool" import $count.har -d "$count-$round" --quiet >/dev/null
  done
done
figures=$(for column in 1 2; do for count in "${sizes[@]}"; do cut -d' ' -f$column $count.times | median; done; done)
echo $figures | awk -v few="${sizes[0]}" -v many="${sizes[1]}" '{
  printf "import, %d and %d entries: %.2f s and %.2f s, ratio %.1f; %.0f MB and %.0f MB, ratio %.1f (target: at most 12)\n",
    few, many, $1, $2, $2 / $1, $3 / 1024, $4 / 1024, $4 / $3 }'
