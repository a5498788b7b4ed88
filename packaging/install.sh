#!/usr/bin/env bash
# Downloads a release for this machine, checks it against its checksum, and puts the two commands in a folder.
# In a clone, the version is by default that of the clone.
set -euo pipefail

fail() {
    echo "error: $1" >&2
    exit 1
}

[[ $# -ge 2 ]] || fail "usage: install.sh RELEASES_URL FOLDER [VERSION]"
releases=$1 folder=$2
version=${3:-$(sed -n 's/^version = "\([^"]*\)".*/\1/p' "$(dirname "$0")/../Cargo.toml")}
version=${version#v}

suffix=
case $(uname -s) in
    Linux) system=linux ;;
    Darwin) system=darwin ;;
    MINGW* | MSYS* | CYGWIN*) system=windows suffix=.exe ;;
    *) fail "there is no release for $(uname -s)" ;;
esac
case $(uname -m) in
    x86_64 | amd64) processor=amd64 ;;
    aarch64 | arm64) processor=arm64 ;;
    *) fail "there is no release for $(uname -m)" ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
archive=kubesettle-$version-$system-$processor.tar.gz
for file in "$archive" "$archive.sha256"; do
    url=$releases/v$version/$file
    curl --fail --silent --show-error --location --retry 3 --output "$work/$file" "$url" || fail "cannot download $url"
done

# macOS has only shasum.
if command -v sha256sum >/dev/null; then digest=(sha256sum); else digest=(shasum -a 256); fi
actual=$("${digest[@]}" <"$work/$archive")
expected=$(<"$work/$archive.sha256")
[[ ${actual%% *} == "${expected%% *}" ]] || fail "$archive does not match its checksum"

(cd "$work" && tar -xzf "$archive" --strip-components=1)
mkdir -p "$folder"
mv "$work/kubesettle$suffix" "$work/kubectl-settle$suffix" "$folder/"
echo "Installed kubesettle $version in $folder"
