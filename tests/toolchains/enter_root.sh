#!/bin/sh
# Runs a command, as root, with a folder as its file system's root: enter_root.sh FOLDER COMMAND...
# The mounts belong to a private namespace, so they end with the command and removing the folder never reaches them.
# pivot_root is used because the kernel refuses user namespaces after a chroot, and some tests make them.
set -eu

# shellcheck disable=SC2016 # The inner shell expands these.
exec unshare --mount --propagation private sh -ec '
  mount --bind "$0" "$0"
  cd "$0"
  mount -t proc proc proc
  mount --rbind /dev dev
  mount --rbind /sys sys
  pivot_root . mnt
  umount --lazy /mnt
  cd /
  exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8 HOME=/root "$@"' "$@"
