cmake_minimum_required(VERSION 3.18)
project(gr-amlss VERSION 0.2.0 LANGUAGES CXX C
        DESCRIPTION "Blind separation of co-channel transmitters, for GNU Radio")

if(SKBUILD_STATE STREQUAL editable)
  message(FATAL_ERROR "An editable install would hide gnuradio.gr. Leave out -e, or use ./run.")
endif()

option(AMLSS_WERROR "Treat compiler warnings as errors" OFF)
option(AMLSS_THREAD_STRESS "Build the program that ./run races runs" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Library directory")
include(GNUInstallDirs)

# With Python enabled, GNU Radio's package would define Python::Module a second time.
set(ENABLE_PYTHON OFF CACHE BOOL "" FORCE)
find_package(Gnuradio 3.10 REQUIRED COMPONENTS fft)
include(cmake/GnuradioPython.cmake)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3f)
find_library(FFTW_THREADS fftw3f_threads HINTS ${FFTW_LIBDIR} REQUIRED)

if(SKBUILD) # a wheel, which keeps the library inside the package
  set(package_directory gnuradio/amlss)
  set(library_directory ${package_directory})
  set(data_directory ${SKBUILD_DATA_DIR}/share)
else()
  execute_process(
    COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tools/site_directory.py
            ${CMAKE_INSTALL_PREFIX}
    OUTPUT_VARIABLE site_directory OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(package_directory ${site_directory}/gnuradio/amlss)
  set(library_directory ${CMAKE_INSTALL_LIBDIR})
  set(data_directory ${CMAKE_INSTALL_DATADIR})
endif()

include(cmake/CompileOptions.cmake)
add_subdirectory(lib)
add_subdirectory(python)
if(NOT SKBUILD)
  add_subdirectory(tests/probes EXCLUDE_FROM_ALL)
endif()
if(AMLSS_THREAD_STRESS)
  add_subdirectory(tests/thread_stress)
endif()

install(DIRECTORY grc/ DESTINATION ${data_directory}/gnuradio/grc/blocks)
install(DIRECTORY examples/ DESTINATION ${data_directory}/gnuradio/examples/amlss
        FILES_MATCHING PATTERN "*.grc")
if(NOT SKBUILD)
  include(cmake/Package.cmake)
endif()
