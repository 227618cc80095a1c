# Sourced by ./run: system packages, the local Python environment, and the build.
# shellcheck shell=bash disable=SC2154

# An active conda environment counts only if it has GNU Radio.
conda=
[[ -x ${CONDA_PREFIX:-/nonexistent}/bin/gnuradio-config-info ]] && conda=$CONDA_PREFIX

build=${AMLSS_BUILD_DIR:-$root/build/${conda:+conda-${conda##*/}-}local}
venv=$build/venv
cmake_options=(-G Ninja -DAMLSS_WERROR=ON ${conda:+"-DCMAKE_PREFIX_PATH=$conda"})
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

debian_packages=(gnuradio gnuradio-dev g++ cmake ninja-build pkg-config libeigen3-dev libhwy-dev
    libfftw3-dev pybind11-dev python3-dev python3-venv python3-scipy python3-matplotlib
    python3-h5py gir1.2-gtk-3.0)

say() { echo "gr-amlss: $*" >&2; }

fail() {
    say "$@"
    exit 1
}

# Runs a step, and shows its output only if it fails.
quietly() {
    "$@" >"$build/last-step.log" 2>&1 && return
    cat "$build/last-step.log" >&2
    fail "this step failed: $*"
}

install_debian_packages() {
    local package missing=() as_root=()
    for package in "$@"; do
        # A GNU Radio built from source serves in place of Debian's.
        [[ $package == gnuradio* && -x /usr/local/bin/gnuradio-config-info ]] && continue
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing the packages that are missing: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "ask an administrator to run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    quietly "${as_root[@]}" apt-get update
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}"
}

name_missing_tools() {
    local tool missing=()
    for tool in gnuradio-config-info cmake ninja pkg-config "${CXX:-c++}"; do
        command -v "$tool" >/dev/null || missing+=("$tool")
    done
    for tool in eigen3 fftw3f libhwy; do
        pkg-config --exists "$tool" 2>/dev/null || missing+=("$tool")
    done
    ((${#missing[@]} == 0)) || fail "install these, with their headers, and pybind11: ${missing[*]}"
}

install_system_packages() {
    if [[ $conda ]] || ! command -v apt-get >/dev/null; then
        name_missing_tools
        return
    fi
    install_debian_packages "${debian_packages[@]}"
    if [[ $1 == test || $1 == bench ]]; then
        # Debian 13 lacks this package, and a user may not be allowed to install it.
        (install_debian_packages codec2-examples) 2>/dev/null ||
            say "codec2-examples could not be installed, so what needs its speech is left out"
    fi
}

# The first python3 on PATH need not be the one that GNU Radio was built for.
gnuradio_python() {
    local candidate
    for candidate in ${conda:+"$conda/bin/python"} /usr/bin/python3 $(type -ap python3); do
        "$candidate" -c 'from gnuradio import gr' 2>/dev/null && echo "$candidate" && return
    done
    fail "no Python here can import gnuradio: install GNU Radio 3.10, or activate its environment"
}

# Installs the dependencies in pyproject.toml and one extra, holding NumPy at GNU Radio's version.
install_python_packages() {
    local python
    if [[ ! -x $venv/bin/pip ]]; then
        python=$(gnuradio_python)
        quietly "$python" -m venv --system-site-packages "$venv"
    fi
    "$venv/bin/python" "$root/tools/requirements.py" "$1" >"$build/requirements.txt"
    quietly "$venv/bin/python" -m pip install -r "$build/requirements.txt"
}

# Usage: prepare_environment [EXTRA], where EXTRA is test, lint or bench.
prepare_environment() {
    local extra=${1:-run}
    local stamp=$build/ready-to-$extra
    mkdir -p "$build"
    exec 9>"$build/lock"
    if command -v flock >/dev/null; then flock 9; fi
    if [[ ! $stamp -nt $root/pyproject.toml || ! $stamp -nt ${BASH_SOURCE[0]} ]]; then
        say "setting up $build"
        install_system_packages "$extra"
        install_python_packages "$extra"
        touch "$stamp"
    fi
    export PATH=$venv/bin:$PATH
    export GRC_BLOCKS_PATH=$venv/share/gnuradio/grc/blocks${GRC_BLOCKS_PATH:+:$GRC_BLOCKS_PATH}
}

sources_changed() {
    [[ ! -e $build/built ]] ||
        [[ -n $(cd "$root" && find CMakeLists.txt cmake include lib python grc examples \
            -newer "$build/built" -print -quit) ]]
}

configure() {
    quietly cmake -S "$root" -B "$build/cmake" "${cmake_options[@]}" \
        -DCMAKE_INSTALL_PREFIX="$venv" -DPython_EXECUTABLE="$venv/bin/python" "$@"
}

build_and_install() {
    touch "$build/building"
    if [[ ! -e $build/cmake/build.ninja ]]; then
        say "building; the first time takes a few minutes"
        configure
    fi
    quietly cmake --build "$build/cmake"
    # Remove the last install, so that a deleted source does not live on.
    if [[ -e $build/cmake/install_manifest.txt ]]; then
        tr '\n' '\0' <"$build/cmake/install_manifest.txt" | xargs -0 rm -f
    fi
    quietly cmake --install "$build/cmake"
    mv "$build/building" "$build/built"
}

prepare() {
    prepare_environment "$@"
    if sources_changed; then build_and_install; fi
    if [[ ${1:-} == test ]]; then
        quietly cmake --build "$build/cmake" --target amlss_probes
        export PYTHONPATH=$build/cmake/tests/probes${PYTHONPATH:+:$PYTHONPATH}
    fi
    exec 9>&-
}
