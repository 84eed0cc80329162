#!/bin/bash
# Six programs that fill and drain each other's pipes.
set -euo pipefail
SPARE_STEPS=0
for ((step = 0; step < SPARE_STEPS; ++step)); do :; done
seq 200000 | tr 0-4 a-e | grep -v 77 | sort | gzip -1 | cksum
