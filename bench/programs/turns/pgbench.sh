#!/bin/sh
# A server and four clients in one process tree, on the cluster in ./data. The argument is the folder of the programs.
set -eu
bin=$1
export PGHOST="$PWD" PGUSER=postgres PGDATABASE=postgres PASSES_FILE="$PWD/passes" LD_PRELOAD="$PWD/counted_send.so"
: >passes
# Segments in /dev/shm would get the same seeded names as those of any other run on the machine.
"$bin/postgres" -D data --fsync=off --jit=off --listen_addresses= --unix_socket_directories="$PWD" \
  --dynamic_shared_memory_type=mmap 2>server.log &
until "$bin/pg_isready" --quiet; do
  kill -0 $!
  sleep 0.2
done
"$bin/pgbench" --client=4 --jobs=2 --transactions=100 --random-seed=1 --no-vacuum 2>&1 | grep processed
"$bin/pg_ctl" stop --pgdata data --silent
wait $!
