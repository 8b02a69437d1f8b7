#!/usr/bin/env bash
# Stands in for ssh within network.sh: runs a shell command on the host with the given address, under that host's name.
set -euo pipefail
host=$((${1##*.} - 1))
shift
exec ip netns exec "${NAMESPACE_PREFIX:?}-$host" unshare --uts bash -c "hostname host$host && $*"
