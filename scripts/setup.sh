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
        echo "installing $program into $prefix" >&2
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

# Names a JDK 25 for the tests, and installs one unless the system has it.
setup_newest_java() {
    NEWEST_JAVA=$({ grep -ls '^JAVA_VERSION="25' /usr/lib/jvm/*/release || true; } | sed -n '1s,/release$,,p')
    if [ ! -x "$NEWEST_JAVA/bin/javac" ] || [ -z "$NEWEST_JAVA" ]; then
        (install_tool jdk-25 javac openjdk=25)
        NEWEST_JAVA="$tools/jdk-25/lib/jvm"
    fi
    export NEWEST_JAVA
}

# Installs recent releases of Meson and Catch2 beside the system's, and names their folder for the tests.
setup_newest_native() {
    (install_tool native meson meson=1.12 catch2=3)
    export NEWEST_NATIVE="$tools/native"
}

# install_packages NAME...: installs those of these Debian packages that are missing.
install_packages() {
    local package missing=()
    for package in "$@"; do
        if ! dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q 'ok installed'; then
            missing+=("$package")
        fi
    done
    if [ ${#missing[@]} -gt 0 ]; then
        local apt=(env DEBIAN_FRONTEND=noninteractive apt-get --quiet --quiet --option DPkg::Lock::Timeout=300)
        if [ "$(id -u)" != 0 ]; then
            apt=(sudo "${apt[@]}")
        fi
        echo "installing ${missing[*]}" >&2
        "${apt[@]}" update
        "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
    fi
}

# install_environment FOLDER REQUIREMENTS: makes a virtual environment, unless it has those packages already.
install_environment() {
    if ! cmp -s "$2" "$1/requirements.txt"; then
        python3 -m venv --clear "$1"
        "$1/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$2"
        cp "$2" "$1/requirements.txt"
    fi
}

# Makes a virtual environment with pytest, its common plugins and the linters, and activates it.
setup_python() {
    local environment="$tools/python-env"
    if ! python3 -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
        install_tool python python3 python=3.12
    fi
    install_environment "$environment" scripts/requirements.txt
    export VIRTUAL_ENV="$environment" PATH="$environment/bin:$PATH"
}

# Installs what the HTML report is linted and tested with, apart from the browser.
setup_node() {
    if [ "$(major_version v node --version)" -lt 20 ]; then
        install_tool node node nodejs=22
    fi
    if ! cmp -s package.json node_modules/package.json.installed; then
        npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts
        cp package.json node_modules/package.json.installed
    fi
}

# Installs the oldest and the newest supported Python, and names them for the tests. A third has the libraries
# that replace the file system or the clock, whose plugins would slow down every other test.
setup_python_versions() {
    install_environment "$tools/python-libraries" scripts/requirements-libraries.txt
    export PYTHON_WITH_LIBRARIES="$tools/python-libraries/bin/python"
    (install_tool python-3.9 pytest python=3.9 pytest)
    (install_tool python-3.14 pytest python=3.14 pytest)
    export OLDEST_PYTHON="$tools/python-3.9/bin/python" NEWEST_PYTHON="$tools/python-3.14/bin/python"
}

# Installs real clients for `mutandis lsp` and `mutandis mcp`, and names them for the tests. The second has an
# environment of its own, since it brings a pytest plugin.
setup_clients() {
    (install_tool neovim nvim 'nvim>=0.11')
    install_environment "$tools/python-mcp" scripts/requirements-mcp.txt
    export NEOVIM="$tools/neovim/bin/nvim" PYTHON_WITH_MCP="$tools/python-mcp/bin/python"
}
