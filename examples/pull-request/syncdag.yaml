# A GitHub Actions workflow for your GitOps repository: copy it to .github/workflows/.
# No action is published, so replace OWNER and COMMIT with those of your own copy of syncdag's repository.
# The runner needs Go, or syncdag on PATH; and helm if your apps use charts.
name: syncdag
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # diff needs the commit that the branch starts from
      - uses: OWNER/syncdag@COMMIT
        with:
          command: lint
      - uses: OWNER/syncdag@COMMIT
        id: diff
        with:
          command: diff
      - run: gh pr comment "$PULL_REQUEST" --body-file "$REPORT" --edit-last --create-if-none
        env:
          PULL_REQUEST: ${{ github.event.number }}
          REPORT: ${{ steps.diff.outputs.report }}
          GH_TOKEN: ${{ github.token }}
