include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_DATADIR}/cmake/tfhepp2)
write_basic_package_version_file(tfhepp2ConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/tfhepp2 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS tfhepp2 EXPORT tfhepp2Targets)
install(EXPORT tfhepp2Targets NAMESPACE tfhepp2:: DESTINATION ${config_dir})
install(FILES cmake/tfhepp2Config.cmake cmake/tfhepp2Dependencies.cmake cmake/tfhepp2Precompiled.cmake
  ${PROJECT_BINARY_DIR}/tfhepp2ConfigVersion.cmake DESTINATION ${config_dir})
install(DIRECTORY src DESTINATION ${config_dir})
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The pkg-config file finds the headers from where it lies, so the installed tree may be moved.
set(pc_dir ${CMAKE_INSTALL_DATADIR}/pkgconfig)
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
cmake_path(APPEND pc_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
configure_file(cmake/tfhepp2.pc.in tfhepp2.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tfhepp2.pc DESTINATION ${pc_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME tfhepp2-${PROJECT_VERSION})
  set(CPACK_SOURCE_IGNORE_FILES /\\.git/ ${PROJECT_SOURCE_DIR}/build)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
