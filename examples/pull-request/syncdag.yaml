# A GitHub Actions workflow for your GitOps repository: copy it to .github/workflows/.
# It needs a runner with syncdag on PATH, and helm if your apps use charts.
name: syncdag
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  diff:
    runs-on: self-hosted
    env:
      BASE: origin/${{ github.base_ref }}
      PULL_REQUEST: ${{ github.event.number }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # diff needs the commit that the branch starts from
      - run: syncdag lint .
      - run: syncdag diff --base "$BASE" -o markdown > "$RUNNER_TEMP/comment.md"
      - run: gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/comment.md" --edit-last --create-if-none
