cmake_minimum_required(VERSION 3.18)
project(gr-amlss VERSION 0.1.0 LANGUAGES CXX C)

option(AMLSS_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Library directory")
include(GNUInstallDirs)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
# With Python enabled, GNU Radio's package would define Python::Module a second time.
set(ENABLE_PYTHON OFF CACHE BOOL "" FORCE)
find_package(Gnuradio 3.10 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy)

include(cmake/CompileOptions.cmake)
add_subdirectory(lib)
add_subdirectory(python)

install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY grc/ DESTINATION ${CMAKE_INSTALL_DATADIR}/gnuradio/grc/blocks)
install(DIRECTORY examples/ DESTINATION ${CMAKE_INSTALL_DATADIR}/gnuradio/examples/amlss
        FILES_MATCHING PATTERN "*.grc")
