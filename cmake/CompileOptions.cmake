# What every target that includes the core's headers needs.
add_library(amlss_options INTERFACE)
target_include_directories(amlss_options INTERFACE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(amlss_options INTERFACE Eigen3::Eigen)
target_compile_options(amlss_options INTERFACE
  -Wall -Wextra $<$<BOOL:${AMLSS_WERROR}>:-Werror>
  # Not -ffast-math, which would remove the checks for NaN.
  -fno-math-errno $<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range>
  # GCC raises these inside Eigen and its own intrinsics headers.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-psabi>)
target_compile_definitions(amlss_options INTERFACE
  # Keep AVX-512, AVX2, SSE4, SSE2 and NEON. Highway's variants of them add only build time, and
  # SVE's vectors cannot be kept in arrays. By bit, since the names differ between versions.
  HWY_DISABLED_TARGETS=0x0FFF90FFLL
  # Fall back on four emulated lanes, not one: the kernels keep a complex number in two.
  HWY_BROKEN_EMU128=0)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  # Every such processor has NEON, so there is nothing to dispatch. With Highway's target
  # attributes, GCC refuses the implicit constructor of a struct that holds vectors.
  target_compile_definitions(amlss_options INTERFACE HWY_COMPILE_ONLY_STATIC HWY_DISABLE_ATTR
    TOOLCHAIN_MISS_SYS_AUXV_H) # the only way to drop them in Highway 1.0
endif()
