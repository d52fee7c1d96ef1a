# Sourced by the other scripts. Puts a JDK, Maven and Gradle on PATH, and installs those that are
# missing from conda-forge, into the user's cache directory.

tools="${XDG_CACHE_HOME:-$HOME/.cache}/mutandis-tools"

# install_tool FOLDER PROGRAM MICROMAMBA_ARGUMENT...
install_tool() {
    local prefix="$tools/$1" program=$2
    shift 2
    if [ ! -x "$prefix/bin/$program" ]; then
        if ! command -v micromamba >/dev/null; then
            echo "error: $program is missing or too old; install it, or install micromamba and run this again" >&2
            exit 2
        fi
        echo "installing $1 into $prefix" >&2
        micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null
    fi
    PATH="$prefix/bin:$PATH"
}

# major_version PATTERN COMMAND...: the number that follows PATTERN in the command's output, or 0.
major_version() {
    local pattern=$1
    shift
    { "$@" 2>&1 || true; echo "${pattern}0"; } | sed -n "s/^$pattern\([0-9][0-9]*\).*/\1/p" | sed -n 1p
}

if ! command -v cargo >/dev/null; then
    install_tool rust cargo rust c-compiler
fi
if [ "$(major_version 'javac ' javac -version)" -lt 17 ]; then
    install_tool jdk javac openjdk=21
    export JAVA_HOME="$tools/jdk/lib/jvm"
fi
if ! command -v mvn >/dev/null; then
    install_tool maven mvn --no-deps maven=3
fi
if [ "$(major_version 'Gradle ' gradle --version)" -lt 8 ]; then
    install_tool gradle gradle --no-deps gradle=9.3.1
fi
export PATH
