# shellcheck shell=bash disable=SC2034
# What the scripts that run MPI programs share. It moves into a temporary folder. Its argument is the path of gcs.
gcs=$(realpath "$1")
mpicc=${MPICC:-mpicc}
mpifort=${MPIFORT-mpifort}
python=${PYTHON-/usr/bin/python3}
read -ra mpirun <<<"${MPIRUN:-mpirun --allow-run-as-root --oversubscribe}"
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
trap 'echo "$0: line $LINENO failed" >&2; cat out err >&2' ERR
cd "$folder" || exit
export XDG_CACHE_HOME=$folder/cache

# Each leaves its output in `out` and `err`, and has to exit with STATUS, which is a pattern.
expect() { # STATUS ARGUMENTS...
  local status=0
  "$gcs" "${@:2}" >out 2>err || status=$?
  [[ $status =~ ^($1)$ ]]
}
report_has() { # CONDITION
  python3 -c "import json; report = json.load(open('out')); assert $1, report"
}
