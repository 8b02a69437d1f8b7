#!/usr/bin/env bash
# Edits a small project in headless Neovim, with `gcs lsp` as its language server.
# Usage: neovim.sh PATH_OF_GCS
set -euo pipefail
PATH=$(dirname "$(realpath "$1")"):$PATH
script=$(dirname "$(realpath "$0")")/neovim.lua
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export XDG_CACHE_HOME=$folder/cache XDG_STATE_HOME=$folder/state XDG_DATA_HOME=$folder/data
mkdir "$folder/my prüfung"
cd "$folder/my prüfung"
cp "$script" .

printf '%s\n' '# Twice as much.' 'fn double(x) { 2 * x }' >lib.gcs
printf '%s\r\n' 'import "lib.gcs"' 'const size = double(2MB)' 'program {' '  print("😀", double(1), wrong)' '}' >main.gcs
timeout 120 nvim --headless --clean -n main.gcs -c 'luafile neovim.lua' -c cquit </dev/null
