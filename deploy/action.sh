#!/usr/bin/env bash
# The script of action.yml. It keeps to bash 3, which macOS has.
set -euo pipefail

refuse() {
  echo "::error::$1"
  exit 2
}

# add_lines makes one argument of each line that is not empty.
add_lines() {
  local line
  while read -r line; do
    if [ -n "$line" ]; then arguments+=("$line"); fi
  done <<<"$1"
}

# No program is published, so a runner that has none builds the action's own commit, once for the job.
build_syncdag() {
  command -v go >/dev/null || refuse "neither syncdag nor go is on PATH; add actions/setup-go before this step"
  local folder="$RUNNER_TEMP/syncdag-bin"
  CGO_ENABLED=0 go -C "$GITHUB_ACTION_PATH" build -ldflags='-s -w' -o "$folder/" ./cmd/syncdag
  echo "$folder" >>"$GITHUB_PATH"
  PATH="$folder:$PATH"
}

case "$INPUT_COMMAND" in
lint)
  arguments=(lint)
  operands=${INPUT_PATHS:-.}
  ;;
diff)
  base=${INPUT_BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}
  [ -n "$base" ] || refuse "outside a pull request, diff needs the input base"
  arguments=(diff "--base=$base" --output=markdown)
  operands=$INPUT_PATHS
  ;;
wait)
  arguments=(wait "--revision=${INPUT_REVISION:-$GITHUB_SHA}" --fetch)
  operands=$INPUT_GRAPH
  ;;
*) refuse "the input command must be lint, diff or wait" ;;
esac
add_lines "$INPUT_FLAGS"
arguments+=(--)
add_lines "$operands"

command -v syncdag >/dev/null || build_syncdag

# syncdag prints text from the repository, and the runner would obey a line of it that begins with "::".
# Both streams become one, so that all of it is between the two marks.
exec 2>&1
mark=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$mark"
trap 'printf "\n::%s::\n" "$mark"' EXIT

if [ "$INPUT_COMMAND" = diff ]; then
  report=$(mktemp "$RUNNER_TEMP/syncdag-diff.XXXXXX")
  syncdag "${arguments[@]}" | tee "$report"
  cat "$report" >>"$GITHUB_STEP_SUMMARY"
  echo "report=$report" >>"$GITHUB_OUTPUT"
else
  syncdag "${arguments[@]}"
fi
