include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_DATADIR}/cmake/tfhepp2)
write_basic_package_version_file(tfhepp2ConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/tfhepp2 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS tfhepp2 EXPORT tfhepp2Targets)
install(EXPORT tfhepp2Targets NAMESPACE tfhepp2:: DESTINATION ${config_dir})
install(FILES cmake/tfhepp2Config.cmake cmake/tfhepp2Dependencies.cmake
  ${PROJECT_BINARY_DIR}/tfhepp2ConfigVersion.cmake DESTINATION ${config_dir})
