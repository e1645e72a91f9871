# Sourced by the scripts beside it. It moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# shellcheck disable=SC2034  # The other scripts use it.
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

# Builds the release binary, and prints its path.
build_server() {
  cargo build --release --locked -p futhark-ir || return
  cargo metadata --format-version 1 --no-deps |
    node -p 'JSON.parse(fs.readFileSync(0)).target_directory + "/release/futhark-ir" + (os.platform() == "win32" ? ".exe" : "")'
}

# Takes the server, the .vsix to write, and optionally the one platform on which VS Code may install that.
pack_extension() {
  npm_packages editors/vscode
  npm --prefix editors/vscode run --silent package -- "$@"
}

# Prints the status with which a test ends if its editor is missing, given the script's arguments.
status_if_skipped() {
  case "$*" in
    "") echo 0 ;;
    --require-editor) echo 1 ;;
    *) echo "usage: $0 [--require-editor]" >&2; return 2 ;;
  esac
}
