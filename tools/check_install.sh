# Sourced by ./run: installs the last commit by each route, in a temporary folder, and uses it.
# shellcheck shell=bash disable=SC2154

# Only the packaging is under test, so the code is compiled once, and without optimising.
quick_options=("-DCMAKE_CXX_FLAGS_RELEASE=-O0" "-DCMAKE_CXX_FLAGS=-DHWY_COMPILE_ONLY_STATIC"
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON)

# Usage: use_install PREFIX
use_install() {
    rm -f amlss_demo.png
    quietly "$1/bin/gr_amlss" demo
    [[ -s amlss_demo.png ]] || fail "the demo drew nothing"
    [[ $("$1/bin/gr_amlss" grc --list) == *live_separation* ]] || fail "the examples are missing"
    # grcc stands in for the window: it loads the blocks and the example in the same way.
    mkdir -p stand-in
    ln -sf "$(command -v grcc)" stand-in/gnuradio-companion
    rm -f live_separation.*
    PATH=$work/stand-in:$PATH DISPLAY='' quietly "$1/bin/gr_amlss" grc
    [[ -s live_separation.py ]] || fail "GRC could not compile the example"
}

check_pip() {
    local numpy_path='import numpy; print(numpy.__file__)' source
    export CMAKE_ARGS=${quick_options[*]} SKBUILD_BUILD_DIR=build/check
    quietly "$python" -m venv builder
    quietly builder/bin/pip install build
    quietly builder/bin/python -m build --outdir dist checkout # the wheel is built from the sdist
    for source in dist/*.whl dist/*.tar.gz "git+file://$work/checkout"; do
        quietly "$python" -m venv --clear --system-site-packages venv
        quietly venv/bin/pip install --no-cache-dir "$source"
        [[ $(venv/bin/python -c "$numpy_path") == "$("$python" -c "$numpy_path")" ]] ||
            fail "pip replaced GNU Radio's NumPy"
        use_install "$work/venv"
        say "works: pip install $source"
    done
}

# Usage: make_for PREFIX
make_for() {
    quietly cmake -S checkout -B checkout/build/check "${quick_options[@]}" \
        -DCMAKE_INSTALL_PREFIX="$1"
    quietly cmake --build checkout/build/check
}

# Usage: build_against_install SOURCE_FOLDER
build_against_install() {
    quietly cmake -S "$1" -B "$1/build" -DCMAKE_PREFIX_PATH="$work/prefix"
    quietly cmake --build "$1/build"
}

check_cmake() {
    make_for "$work/prefix"
    quietly cmake --install checkout/build/check
    use_install "$work/prefix"
    say "works: make install"

    build_against_install checkout/tests/installed
    quietly checkout/tests/installed/build/two_sources
    say "works: a C++ program"

    GRC_BLOCKS_PATH=$work/prefix/share/gnuradio/grc/blocks quietly \
        grcc -o . checkout/tests/installed/generated.grc
    build_against_install generated
    quietly generated/build/generated
    (($(wc -c <separated.cf32) == 10000 * 8)) || fail "the C++ flowgraph lost samples"
    say "works: a C++ flowgraph from grcc"
}

# Unpacks the package, and leaves this machine's /usr alone.
check_deb() {
    make_for /usr
    quietly cpack --config checkout/build/check/CPackConfig.cmake -B deb
    quietly apt-get install --simulate ./deb/*.deb
    quietly dpkg --extract deb/*.deb unpacked
    PYTHONPATH=$work/unpacked/usr/lib/python3/dist-packages use_install "$work/unpacked/usr"
    say "works: $(basename deb/*.deb)"
}

# Usage: check_install [pip] [cmake] [deb]
check_install() {
    local route
    (($#)) || set -- pip cmake deb
    for route; do
        [[ $route =~ ^(pip|cmake|deb)$ ]] || fail "$route is none of: pip, cmake, deb"
    done
    mkdir -p "$build"
    install_system_packages run
    if command -v apt-get >/dev/null; then install_debian_packages ccache git make dpkg-dev file; fi
    python=$(gnuradio_python)
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    cd "$work" || exit
    export TMPDIR=$work CCACHE_BASEDIR=$work CCACHE_DIR=$build/ccache
    quietly git clone "$root" checkout
    say "installing the last commit; the first time takes a few minutes"
    for route; do "check_$route"; done
}
