# Sourced by the scripts beside it. It moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

vsix=$PWD/futhark-ir.vsix

# Installs the npm packages of a folder, unless they are newer than its lock file.
npm_packages() {
  if [[ ! $1/node_modules/.package-lock.json -nt $1/package-lock.json ]]; then
    (cd "$1" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error)
  fi
}

# Prints the full path of the first of the given programs that is on PATH, if any is.
find_program() {
  local name
  for name in "$@"; do
    if command -v "$name"; then return; fi
  done
}
