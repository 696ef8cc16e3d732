include(GNUInstallDirs)

install(TARGETS troupe)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

# kubectl finds a plugin, and its completion, by these names.
foreach(link kubectl-troupe kubectl_complete-troupe)
  add_custom_command(TARGET troupe POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink troupe ${link})
  install(FILES ${PROJECT_BINARY_DIR}/${link} TYPE BIN)
endforeach()

function(troupe_install_completion shell folder name)
  add_custom_command(TARGET troupe POST_BUILD COMMAND troupe completion ${shell} > completion.${shell})
  install(FILES ${PROJECT_BINARY_DIR}/completion.${shell} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name})
endfunction()
troupe_install_completion(bash bash-completion/completions troupe)
troupe_install_completion(zsh zsh/vendor-completions _troupe)
troupe_install_completion(fish fish/vendor_completions.d troupe.fish)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The troupe project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Kubernetes scheduler for GPU and batch clusters")
set(CPACK_PACKAGE_DESCRIPTION "It schedules pods, gangs, queues, quota trees and replicas across clusters,
on a live cluster or offline on manifests.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
include(CPack)
