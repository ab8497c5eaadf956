#!/usr/bin/env bash
# Measures `add --no-cache` against curl, openssl and one sync; `sync` from the cache against cp -r and openssl; `verify`
# against openssl; the bodies that `update` moves; how `add` grows with the URLs, and `import` with tokens.
# Runs are interleaved, and each figure is a median. It needs nginx, curl, openssl, GNU time and 8 GB of disk.
#
#   Benchmarks/fetch.sh .build/release/fixture-fetch [small] [slow] [large] [growth] [tokens]
set -euo pipefail
export LC_ALL=C
[[ -x ${1:-} ]] || { echo "usage: Benchmarks/fetch.sh PATH-TO-RELEASE-BINARY [PART...]" >&2; exit 64; }
tool=$(realpath "$1")
shift
parts=" ${*:-small slow large growth tokens} "
PATH=$PATH:/usr/sbin
for program in nginx curl openssl time; do
  type -P $program >/dev/null || { echo "Install $program first." >&2; exit 1; }
done
unset http_proxy all_proxy ALL_PROXY FIXTURES_PATH FIXTURES_MIRROR

work=$(mktemp -d)
servers=()
trap 'kill "${servers[@]}" 2>/dev/null; wait; rm -rf "$work"' EXIT
cd "$work"
export FIXTURES_CACHE=$work/cache

# make_files FOLDER COUNT BYTES
make_files() {
  mkdir -p "$1"
  openssl rand $(($2 * $3)) | split -d -a 5 -b "$3" --additional-suffix=.jpg - "$1/"
  touch -d yesterday "$1"/*.jpg # a server cannot vouch for a file in the second in which it changed
}

start_nginx() {
  for _ in 1 2 3 4 5; do
    nginx_url=http://127.0.0.1:$((20000 + RANDOM % 10000))
    cat >nginx.conf <<END
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
  types { image/jpeg jpg; } access_log off; sendfile on; keepalive_requests 1000000;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server { listen ${nginx_url#http://}; root $work/www; }
}
END
    nginx -p "$work" -c nginx.conf &
    until [[ -s nginx.pid ]] || ! kill -0 $! 2>/dev/null; do sleep 0.05; done
    [[ -s nginx.pid ]] && servers+=($!) && return
  done
  exit 1
}

# measure NAME COMMAND...: adds the seconds and the peak kilobytes to NAME.log.
measure() {
  local start=$EPOCHREALTIME
  command time -f %M -o peak "${@:2}" >/dev/null
  echo "$start $EPOCHREALTIME $(<peak)" | awk '{ print $2 - $1, $3 }' >>"$1.log"
}

# median NAME COLUMN
median() { cut -d ' ' -f "$2" "$1.log" | sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'; }

# row LABEL OURS BASELINE
row() {
  awk -v label="$1" -v ours="$(median "$2" 1)" -v base="$(median "$3" 1)" -v peak="$(median "$2" 2)" \
    'BEGIN { printf "%-28s %8.3f s %8.3f s %7.2f %7.1f MB\n", label, ours, base, ours / base, peak * 1.024 / 1000 }'
}

# Each run gets a new folder: on ext4, creating files where others have just been deleted is several times slower.
runs=0
new_folder() {
  folder=out/$((++runs))
  mkdir -p $folder
  sync -f .
}

# compare NAME LABEL ROUNDS: fetches the URLs in NAME.urls both ways, and checks that the hashes agree.
compare() {
  sed 's/.*/url = "&"/' "$1.urls" >"$1.curl"
  for ((round = 0; round < $3; round++)); do
    [[ $1 != large ]] || rm -rf out
    new_folder
    measure "$1-curl" bash -ec "cd $folder
      curl -sSf --no-progress-meter --parallel --parallel-max 16 --remote-name-all -K $work/$1.curl
      openssl dgst -sha256 -r *.jpg >$work/hashes; sync -f ."
    new_folder
    measure "$1-add" "$tool" add -q --no-cache -d $folder -i "$1.urls"
    cmp <(cut -c 1-64 hashes | sort) <(grep -o 'sha256:[0-9a-f]*' $folder/fixtures.lock | cut -c 8- | sort)
    [[ $1 != slow ]] || { new_folder; measure slow-16 "$tool" add -q --no-cache -d $folder -i slow.urls --per-host 16; continue; }
    local files=("$folder"/*/*.jpg)
    cat "${files[@]}" >/dev/null # so that neither side pays for reading the disk
    measure "$1-openssl" openssl dgst -sha256 "${files[@]}"
    measure "$1-verify" "$tool" verify -q -d $folder
  done
  row "add, $2" "$1-add" "$1-curl"
  if [[ $1 == slow ]]; then row "  with --per-host 16" slow-16 slow-curl; else row "verify, $2" "$1-verify" "$1-openssl"; fi
}

# start_alike NAME: neither side pays for reading the disk, or in a virtual machine for the first use of fresh memory.
start_alike() {
  cat "$1-first"/*/*.jpg cache/sha256/* >/dev/null
  [[ $1 != large ]] || rm -rf out
  new_folder
}

# restore NAME LABEL ROUNDS: fills the cache, and then restores fresh clones from it. `sync` waits for the disk and cp
# does not, so the baseline is given both ways.
restore() {
  new_folder
  local first=$folder
  measure "$1-fill" "$tool" add -q -d $first -i "$1.urls"
  mv $first "$1-first"
  for ((round = 0; round < $3; round++)); do
    for flush in true "sync -f ."; do
      start_alike "$1"
      measure "$1-cp-${flush%% *}" bash -ec "cp -r $1-first/127* $folder; openssl dgst -sha256 $folder/*/*.jpg; $flush"
    done
    start_alike "$1"
    cp "$1-first"/fixtures.{txt,lock} $folder
    measure "$1-sync" "$tool" sync --locked -d $folder 2>summary
    tail -n 1 summary | grep -qx '[0-9]* restored' # with no size: nothing was downloaded
    "$tool" verify -q -d $folder
  done
  row "sync, $2" "$1-sync" "$1-cp-true"
  row "  cp with one sync" "$1-sync" "$1-cp-sync"
  row "add, filling the cache" "$1-fill" "$1-curl"
  # The summary has a size and a time only if some body came.
  measure "$1-update" "$tool" update -d $folder 2>summary
  row "update, $2" "$1-update" "$1-curl"
  echo "  $(tail -n 1 summary)"
  grep -qx '[0-9]* unchanged' summary
  rm -rf cache
}

mkdir www
start_nginx
printf '%-28s %10s %10s %7s %10s\n' "" ours baseline ratio "our peak"

if [[ $parts == *" small "* ]]; then
  make_files www 2000 20000
  seq -f "$nginx_url/%05g.jpg" 0 1999 >small.urls
  compare small "2,000 x 20 KB" 7
  restore small "2,000 x 20 KB" 7
fi

if [[ $parts == *" slow "* ]]; then
  make_files slow/slow.example.com 500 20000
  for file in slow/*/*.jpg; do echo 'Fixture-Delay: 50ms' >"$file.headers"; done
  "$tool" serve -q -d slow --origin https://slow.example.com >slow.url &
  servers+=($!)
  until [[ -s slow.url ]]; do kill -0 $!; sleep 0.05; done
  seq -f "$(sed 's|/$||' slow.url)/%05g.jpg" 0 499 >slow.urls
  compare slow "500 at 50 ms" 3
fi

if [[ $parts == *" large "* ]]; then
  for _ in {1..10}; do openssl rand 100000000; done >www/large.jpg
  touch -d yesterday www/large.jpg
  echo "$nginx_url/large.jpg" >large.urls
  compare large "1 GB" 3
  restore large "1 GB" 3
fi

if [[ $parts == *" growth "* ]]; then
  make_files www/many 10000 2000
  for _ in 1 2 3; do
    for count in 1000 10000; do
      seq -f "$nginx_url/many/%05g.jpg" 0 $((count - 1)) >many.urls
      new_folder
      measure "add-$count" "$tool" add -q --no-cache -d $folder -i many.urls
      for command in sync verify; do measure "$command-$count" "$tool" $command -q -d $folder; done
    done
  done
  for command in add sync verify; do
    echo "$(median "$command-10000" 1) $(median "$command-1000" 1) $(median "$command-10000" 2) $(median "$command-1000" 2)" |
      awk -v command=$command '{ printf "%s, 10,000 URLs against 1,000: %.1f times the time (%.2f s), ", command, $1 / $2, $1
        printf "%.1f times the memory (%.0f MB)\n", $3 / $4, $3 * 1.024 / 1000 }'
  done
fi

# Each account signs in, and sends the token that it got.
if [[ $parts == *" tokens "* ]]; then
  for count in 40 400; do
    openssl rand -hex $((count * 16)) | fold -w 32 | awk '
      function entry(path, headers, text) {
        return "{\"request\": {\"method\": \"GET\", \"url\": \"https://api.example.com" path "\", \"headers\": [" headers "]}, " \
          "\"response\": {\"status\": 200, \"content\": {\"mimeType\": \"application/json\", \"text\": \"" text "\"}}}"
      }
      { printf "%s%s,\n%s", NR == 1 ? "{\"log\": {\"entries\": [" : ",\n", entry("/login?user=" NR, "", "{\\\"token\\\":\\\"" $0 "\\\"}"),
          entry("/me", "{\"name\": \"Authorization\", \"value\": \"Bearer " $0 "\"}", "[" NR "]") }
      END { print "]}}" }' >tokens.har
    for _ in 1 2 3; do
      new_folder
      measure "import-$count" "$tool" import -q -d $folder tokens.har
    done
  done
  row "import, 400 tokens and 40" import-400 import-40
fi
