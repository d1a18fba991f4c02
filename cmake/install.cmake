# `cmake --install`, the target reprise::reprise, and the Debian package.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

get_property(libraries GLOBAL PROPERTY REPRISE_MODULES)
list(TRANSFORM libraries PREPEND reprise_)
add_library(reprise_all INTERFACE)
target_link_libraries(reprise_all INTERFACE ${libraries})
target_compile_features(reprise_all INTERFACE cxx_std_20)
set_target_properties(reprise_all PROPERTIES EXPORT_NAME reprise)

# Libraries outside the system's folders, as from conda or a cluster's modules, are still found.
set_target_properties(reprise PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS reprise)
install(TARGETS reprise_all ${libraries} highway EXPORT reprise-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/reprise TYPE INCLUDE)
install(DIRECTORY studies DESTINATION ${CMAKE_INSTALL_DATADIR}/reprise)
install(PROGRAMS jobs/array.sh jobs/mpi.sbatch DESTINATION ${CMAKE_INSTALL_DATADIR}/reprise/jobs)
install(DIRECTORY docs/ TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/reprise)
install(EXPORT reprise-targets NAMESPACE reprise:: DESTINATION ${package_folder})
write_basic_package_version_file(reprise-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/reprise-config.cmake cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/reprise-config-version.cmake
        DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The reprise project")
set(CPACK_PACKAGE_DESCRIPTION "The program, its C++ libraries, example studies and job scripts.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
# Only find_package(reprise) needs these.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++, cmake, pkg-config, libopenmpi-dev, libboost-mpi-dev, \
libeigen3-dev, libhdf5-dev, libtomlplusplus-dev, libfmt-dev, libhwy-dev, libxxhash-dev, libtbb-dev")
include(CPack)
