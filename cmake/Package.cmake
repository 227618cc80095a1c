# The headers, the CMake package for C++ users, and CPack's .deb.

install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

include(CMakePackageConfigHelpers)
set(config_directory ${CMAKE_INSTALL_LIBDIR}/cmake/gnuradio-amlss)
write_basic_package_version_file(gnuradio-amlssConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT gnuradio-amlssTargets NAMESPACE gnuradio:: DESTINATION ${config_directory})
install(FILES cmake/gnuradio-amlssConfig.cmake
              ${PROJECT_BINARY_DIR}/gnuradio-amlssConfigVersion.cmake
        DESTINATION ${config_directory})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gr-amlss authors")
set(CPACK_STRIP_FILES ON)
# The Python package's place was chosen for this prefix.
set(CPACK_PACKAGING_INSTALL_PREFIX ${CMAKE_INSTALL_PREFIX})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION hamradio)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # also has dpkg run ldconfig
math(EXPR next_python "${Python_VERSION_MINOR} + 1")
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS
       gnuradio "python3 (>= 3.${Python_VERSION_MINOR})" "python3 (<< 3.${next_python})"
       python3-scipy python3-matplotlib python3-pil python3-dateutil python3-h5py python3-tqdm
       python3-cloudpickle gir1.2-gtk-3.0)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS gnuradio-dev)
include(CPack)
