#!/bin/sh
# make-log.sh LINES prints a made-up log of visits to 500 pages. One request in 250 fails.
seq "$1" | awk '{ print ($1 % 250 ? 200 : 404), "/Manual/Reference/Page-" $1 * 7 % 500 ".html" }'
