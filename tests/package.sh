#!/usr/bin/env bash
# Installs gcs from the archive of `cargo package`, and runs an example away from all sources.
set -euo pipefail
cd "$(dirname "$0")/.."
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

cargo package --quiet --locked --allow-dirty --no-verify --target-dir "$folder"
# One place for all runs, so that their builds do not pile up.
unpacked=$target/unpacked
rm -rf "$unpacked"
mkdir -p "$unpacked"
tar --extract --touch --strip-components=1 --directory "$unpacked" --file "$folder"/package/gcs-*.crate
cargo install --quiet --locked --debug --path "$unpacked" --target-dir "$target" --root "$folder" \
  --config profile.dev.package.gcs.opt-level=0 --config profile.dev.incremental=false
rm -r "$unpacked"

cd "$folder"
bin/gcs example kmeans
bin/gcs test kmeans.gcs
