# `cargo xtask krew` fills this in. The last entry is repeated for each archive of the release.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: settle
spec:
  version: v${VERSION}
  homepage: ${HOMEPAGE}
  shortDescription: Apply objects and wait until truly ready
  description: |
    Applies Kubernetes objects, and exits 0 only once this write has settled:
    the new pods are ready, the old ones have gone, and the Service routes to
    the new ones. When a deploy cannot succeed, it stops early and says why.
  platforms:
    - selector:
        matchLabels: {os: "${OS}", arch: "${ARCH}"}
      uri: ${HOMEPAGE}/releases/download/v${VERSION}/${ARCHIVE}
      sha256: "${SHA256}"
      files:
        - {from: "*/kubectl-settle${EXE}", to: .}
        - {from: "*/LICENSE*", to: .}
      bin: kubectl-settle${EXE}
