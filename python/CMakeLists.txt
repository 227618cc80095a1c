find_package(pybind11 REQUIRED CONFIG HINTS ${gnuradio_prefix})

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cc)
pybind11_add_module(amlss_python NO_EXTRAS ${bindings})
target_link_libraries(amlss_python PRIVATE gnuradio-amlss amlss_options PkgConfig::Highway)
# The bindings hold no hot loop, and compile in half the time.
target_compile_options(amlss_python PRIVATE -O1)
if(gnuradio_blanks_abi_tag)
  target_compile_definitions(amlss_python PRIVATE PYBIND11_BUILD_ABI="" PYBIND11_COMPILER_TYPE="")
endif()
target_precompile_headers(amlss_python PRIVATE bindings/bindings.h)
file(RELATIVE_PATH to_library /${package_directory} /${library_directory})
set_target_properties(amlss_python PROPERTIES
  INSTALL_RPATH "$ORIGIN/${to_library}" INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS amlss_python DESTINATION ${package_directory})
install(DIRECTORY amlss/ DESTINATION ${package_directory} PATTERN __pycache__ EXCLUDE)
install(FILES bindings/amlss_python.py bindings/amlss_python.pyi bindings/py.typed
        DESTINATION ${package_directory})
if(NOT SKBUILD) # pip writes its own
  configure_file(gr_amlss.in gr_amlss @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/gr_amlss DESTINATION ${CMAKE_INSTALL_BINDIR})
endif()
