#!/usr/bin/env bash
# Runs a command while a new PostgreSQL server listens on 127.0.0.1, and names it in MLE_TEST_POSTGRES.
#
#   database/testdata/postgres.sh go test ./database ./cmd/mle
set -euo pipefail
port=${PORT:-55432}
PATH=$PATH:$(find /usr/lib/postgresql -maxdepth 2 -name bin 2>/dev/null | sort -V | tail -1)
folder=$(mktemp -d)

# PostgreSQL refuses to run as root.
as=()
if [ "$(id -u)" = 0 ]; then
  chown postgres "$folder"
  as=(runuser -u postgres --)
fi
server() { (cd "$folder" && "${as[@]}" "$(command -v "$1")" "${@:2}" >/dev/null); }
trap 'server pg_ctl -D data -m immediate stop; rm -rf "$folder"' EXIT

server initdb -D data -U mle -A trust -E UTF8 --no-sync
server pg_ctl -D data -l log -w -o "-h 127.0.0.1 -p $port -k $folder -c fsync=off" start
MLE_TEST_POSTGRES=postgres://mle@127.0.0.1:$port/postgres "$@"
