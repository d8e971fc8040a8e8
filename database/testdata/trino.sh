#!/usr/bin/env bash
# Runs a command while a Trino coordinator and a worker listen on 127.0.0.1, in 2 GB each.
# MLE_TEST_TRINO names the coordinator, and MLE_TEST_TRINO_WORKER is the worker's process.
#
#   micromamba create -y -p ~/trino -c conda-forge trino-server
#   TRINO=~/trino database/testdata/trino.sh go test ./database ./cmd/mle -p 1
set -euo pipefail
: "${TRINO:?set TRINO to the conda environment that has trino-server}"
port=${PORT:-58080}
folder=$(mktemp -d)
trap 'kill -9 $(jobs -p) 2>/dev/null || true; rm -rf "$folder"' EXIT

start() {
  local name=$1 own_port=$2 coordinator=$3
  local etc=$folder/$name/etc
  mkdir -p "$etc/catalog"
  printf '%s\n' -Xmx2G -XX:+UseG1GC -Djdk.attach.allowAttachSelf=true -Djava.net.preferIPv4Stack=true >"$etc/jvm.config"
  printf '%s\n' node.environment=test "node.id=$name" node.internal-address=127.0.0.1 node.bind-ip=127.0.0.1 >"$etc/node.properties"
  printf '%s\n' "coordinator=$coordinator" "http-server.http.port=$own_port" "discovery.uri=http://127.0.0.1:$port" \
    query.remote-task.max-error-duration=10s >"$etc/config.properties"
  printf '%s\n' connector.name=memory memory.max-data-per-node=600MB >"$etc/catalog/memory.properties"
  echo connector.name=tpch >"$etc/catalog/tpch.properties"
  PATH=$TRINO/bin:$PATH "$TRINO/bin/trino-server" --etc-dir "$etc" --data-dir "$folder/$name" run >"$folder/$name.log" 2>&1 &
}
start coordinator "$port" true
start worker $((port + 1)) false
worker=$!

joined() {
  curl -sf --noproxy '*' -H 'X-Trino-User: mle' "http://127.0.0.1:$port/v1/node" | grep -q uri &&
    [ "$(grep -l 'SERVER STARTED' "$folder"/*.log | wc -l)" = 2 ]
}
for second in $(seq 300); do
  joined && break
  if [ "$second" = 300 ] || [ "$(jobs -r | wc -l)" != 2 ]; then
    tail -20 "$folder"/*.log >&2
    exit 1
  fi
  sleep 1
done
MLE_TEST_TRINO=trino://mle@127.0.0.1:$port/memory/default MLE_TEST_TRINO_WORKER=$worker "$@"
