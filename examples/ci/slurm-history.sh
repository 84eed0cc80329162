#!/bin/sh
# Measures a history as a Slurm array. From a clone on a shared file system: sbatch slurm-history.sh v1.0..main
# All tasks write to the clone's one store, so afterwards `whittle history v1.0..main` only prints.
#SBATCH --array=1-32
#SBATCH --cpus-per-task=4
#SBATCH --output=whittle-%A-%a.log
set -eu

export XDG_CACHE_HOME="${TMPDIR:-/tmp}/whittle-$USER" # Build on the node's own disk.
exec whittle history "$@" --jobs 1 --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"
