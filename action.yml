name: Set up kubesettle
description: Puts kubesettle and kubectl-settle on the PATH of the steps that follow
branding: {icon: check-circle, color: green}

inputs:
  version:
    description: The release to install, such as 0.1.0. By default, that of the action itself
    default: ""
  releases-url:
    description: A mirror of the releases, which has a folder vVERSION for each
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      env:
        VERSION: ${{ inputs.version }}
        RELEASES: ${{ inputs.releases-url || format('https://github.com/{0}/releases/download', github.action_repository || github.repository) }}
      run: |
        bash "$GITHUB_ACTION_PATH/packaging/install.sh" "$RELEASES" "$RUNNER_TEMP/kubesettle" "$VERSION"
        echo "$RUNNER_TEMP/kubesettle" >>"$GITHUB_PATH"
