# Sourced by ./run: the sanitizers, each with a build folder of its own.
# shellcheck shell=bash disable=SC2154

# Without NDEBUG, so that Eigen and the standard library check their arguments.
checked_flags="-O1 -g1 -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS"

use_sanitizer_build() {
    build=$build-$1
    venv=$build/venv
    # GCC warns of faults that only its own instrumentation has.
    cmake_options+=(-DAMLSS_WERROR=OFF -DCMAKE_BUILD_TYPE=Checked
        "-DCMAKE_CXX_FLAGS_CHECKED=$checked_flags $2")
}

# Usage: sanitize_memory [PYTEST_ARGS...]
sanitize_memory() {
    # Eigen 3.4 loads a complex float as a misaligned double, with an instruction that allows it.
    use_sanitizer_build asan \
        "-fsanitize=address,undefined -fno-sanitize=alignment -fno-sanitize-recover=all"
    prepare test
    cd "$root" || exit
    # Python is not instrumented, so the runtime must come first, with the C++ library whose
    # exceptions it intercepts. Python never frees everything, so leaks are not checked.
    LD_PRELOAD="$("${CXX:-c++}" -print-file-name=libasan.so) $("${CXX:-c++}" -print-file-name=libstdc++.so)" \
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:abort_on_error=1 \
    UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1 \
        exec python -m pytest --capture=sys --timeout=3000 -m "not unsanitized" "$@"
}

# Usage: sanitize_threads [SECONDS_PER_BLOCK]
sanitize_threads() {
    use_sanitizer_build tsan "-fsanitize=thread -DHWY_COMPILE_ONLY_STATIC"
    prepare_environment
    say "building; the first time takes a few minutes"
    configure -DAMLSS_THREAD_STRESS=ON
    quietly cmake --build "$build/cmake" --target thread_stress
    TSAN_OPTIONS="suppressions='$root/tests/thread_stress/suppressions.txt'" \
        exec "$build/cmake/tests/thread_stress/thread_stress" "$@"
}
