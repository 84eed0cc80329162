#!/usr/bin/env bash
# Measures a history on several machines with GNU parallel and merges the results into this project's store:
#   parallel-history.sh HOSTS FOLDER SHARDS ARGUMENT...
# HOSTS is a list for `parallel --sshlogin`, in which `:` is this machine. Each has whittle, and a clone at FOLDER.
# The ARGUMENTs are those of `whittle history`.
set -euo pipefail

if [ $# -lt 4 ]; then
  echo "Usage: $0 alpha,beta,: src/project 12 v1.0..main" >&2
  exit 2
fi
hosts=$1 folder=$2 shards=$3
shift 3

received=$(mktemp -d)
trap 'rm -rf "$received"' EXIT

# Each shard answers with its store as a tar file. parallel keeps the answers apart, and tar reads them all.
for shard in $(seq "$shards"); do
  store=.whittle/shard-$shard
  echo "cd ${folder@Q} && WHITTLE_STORE=$store whittle history ${*@Q} --shard $shard/$shards >/dev/null &&" \
    "tar -C .whittle -cf - shard-$shard"
done | parallel --sshlogin "$hosts" --jobs 1 | tar -C "$received" --ignore-zeros -xf -

whittle store merge "$received"/* >&2
whittle history "$@"
