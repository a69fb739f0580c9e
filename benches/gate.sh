#!/bin/sh
# lua/reserve.lua alone under redis-benchmark, on a private Redis: one async request per call, each with a new ID.
#
#   benches/gate.sh [CALLS]
set -eu

calls=${1:-200000}
for name in redis valkey; do command -v $name-server >/dev/null && break; done
folder=$(mktemp -d)
socket=$folder/redis.sock
"$name-server" --port 0 --unixsocket "$socket" --dir "$folder" --appendonly yes --save '' >/dev/null &
server=$!
trap 'kill $server; wait; rm -rf "$folder"' EXIT
trap 'exit 130' INT TERM

cli() { "$name-cli" -s "$socket" "$@"; }
until cli PING >/dev/null 2>&1; do kill -0 $server && sleep 0.1 || exit 1; done
sha=$(cli -x SCRIPT LOAD <"$(dirname "$0")/../lua/reserve.lua")

# $1 names the case, and $2 is the stock. Nothing settles here, so the snapshot stays fresh and tickets have no bound.
terms='{"skus":1,"fresh_ms":86400000,"record_s":86400,"pending_s":3600,"max_tickets":1000000000}'
measure() {
    cli FLUSHALL >/dev/null
    cli SET gate:sku:mug "1 $2 $2 0 $(date +%s)000" >/dev/null
    echo "$1:"
    "$name-benchmark" -s "$socket" -c 50 -n "$calls" -r 2000000000 \
        EVALSHA "$sha" 5 gate:tickets gate:marks:1 gate:marks:2 gate:sku:mug gate:id:__rand_int__ \
        reserve "$terms" '[{"lines":[1,1]}]' '0123456789abcdef __rand_int__' '{}' | sed -n '/throughput summary/,$p'

    # A script that bailed out early would look fast. A few random IDs repeat.
    records=$(cli DBSIZE)
    taken=$(cli HGET gate:tickets sku:mug)
    echo "  $records keys, ${taken:-no} units in tickets"
    [ "$records" -ge $((calls * 9 / 10)) ] && [ "${taken:-0}" -le "$2" ] && [ "${taken:-0}" -ge $(($2 > 0 ? calls * 9 / 10 : 0)) ]
}

measure "In stock" 1000000000
measure "Sold out" 0
