name: syncdag
description: Lint the order of Argo CD Applications, show what a pull request will release, or wait for a release.
inputs:
  command:
    description: lint, diff or wait.
    required: true
  paths:
    description: For lint and diff, the files and folders to read, one on each line. The default is the whole checkout.
  base:
    description: For diff, the branch or commit to compare with. The default is the pull request's base.
  graph:
    description: For wait, the AppGraph. The default is each one that follows the commit's branch.
  revision:
    description: For wait, the commit. The default is the one that started the workflow.
  flags:
    description: Further flags of the command, one on each line, written as --name=value.
outputs:
  report:
    description: For diff, the path of a file with the report in Markdown.
    value: ${{ steps.syncdag.outputs.report }}
runs:
  using: composite
  steps:
    # Inputs reach the script as variables, so the shell never reads them as code.
    - id: syncdag
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/deploy/action.sh"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_GRAPH: ${{ inputs.graph }}
        INPUT_REVISION: ${{ inputs.revision }}
        INPUT_FLAGS: ${{ inputs.flags }}
