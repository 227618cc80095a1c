# The extension through which tests reach the core's small objects. It is never installed.
find_package(pybind11 REQUIRED CONFIG HINTS ${gnuradio_prefix})
file(GLOB probes CONFIGURE_DEPENDS *.cc)
pybind11_add_module(amlss_probes NO_EXTRAS ${probes})
target_link_libraries(amlss_probes PRIVATE gnuradio-amlss amlss_options PkgConfig::Highway)
target_include_directories(amlss_probes PRIVATE ${PROJECT_SOURCE_DIR}/python/bindings)
target_compile_options(amlss_probes PRIVATE -O0)
# It shares types with the module's own extension.
target_compile_definitions(amlss_probes PRIVATE $<TARGET_PROPERTY:amlss_python,COMPILE_DEFINITIONS>)
