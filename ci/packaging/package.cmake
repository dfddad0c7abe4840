# The CMake package and the .deb. Each folder installs its own targets.
include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/assoc")
install(EXPORT assocTargets NAMESPACE assoc:: DESTINATION "${package_folder}")
write_basic_package_version_file(assocConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/assocConfig.cmake" "${CMAKE_CURRENT_LIST_DIR}/assocPortTest.cmake"
  "${CMAKE_CURRENT_LIST_DIR}/assocPortFuzzer.cmake" "${PROJECT_BINARY_DIR}/assocConfigVersion.cmake" DESTINATION "${package_folder}")
install(FILES LICENSE README.md SPEC.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN *.1 EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The assoc authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
