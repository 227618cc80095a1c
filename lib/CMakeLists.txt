file(GLOB_RECURSE sources CONFIGURE_DEPENDS core/*.cc blocks/*.cc)
add_library(gnuradio-amlss SHARED ${sources})
# Parsing Eigen is half the cost of each file of the linear engine.
target_precompile_headers(gnuradio-amlss PRIVATE <Eigen/Eigenvalues>)
list(FILTER sources EXCLUDE REGEX
     "/core/(numerics|samples|sources|scene|search|track|runtime|band|echoes|engines)/")
list(FILTER sources EXCLUDE REGEX "/core/bursts/[a-z]+\\.cc") # not its sample_loops
set_source_files_properties(${sources} core/band/band_kernels.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
target_include_directories(gnuradio-amlss PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(gnuradio-amlss
  PUBLIC gnuradio::gnuradio-runtime
  PRIVATE $<BUILD_INTERFACE:amlss_options> gnuradio::gnuradio-fft PkgConfig::FFTW
          ${FFTW_THREADS} PkgConfig::Highway)
# Calls within the library go straight there, which counts when the scheduler has left it cold.
target_compile_options(gnuradio-amlss PRIVATE -fno-semantic-interposition)
target_link_options(gnuradio-amlss PRIVATE LINKER:-Bsymbolic-functions)
target_compile_features(gnuradio-amlss INTERFACE cxx_std_17)
set_target_properties(gnuradio-amlss PROPERTIES
  CXX_VISIBILITY_PRESET default INSTALL_RPATH_USE_LINK_PATH ON)
if(NOT SKBUILD) # a wheel cannot hold links
  set_target_properties(gnuradio-amlss PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()
install(TARGETS gnuradio-amlss EXPORT gnuradio-amlssTargets DESTINATION ${library_directory})
