# cmake --install and CPack. The program holds its own templates, viewer and runners, and LLVM is linked into it.
include(GNUInstallDirs)


# Libraries that a system may lack, or have in another version, go into a private folder, so that one package
# serves Debian and Ubuntu alike. A distribution's packager turns this off.
option(TARE_BUNDLE "Install the shared libraries that tare needs beside it" ON)
if(TARE_BUNDLE AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(private lib/tare)
  install(TARGETS tare RUNTIME_DEPENDENCY_SET libraries)
  set_target_properties(tare PROPERTIES INSTALL_RPATH $ORIGIN/../${private})
  install(RUNTIME_DEPENDENCY_SET libraries DESTINATION ${private}
          PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|z)\\.so")
else()
  install(TARGETS tare)
endif()

install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
# To serve as an included build.
install(DIRECTORY gradle-plugin/ DESTINATION ${CMAKE_INSTALL_DATADIR}/tare/gradle-plugin REGEX "/(build|\\.gradle|test)$" EXCLUDE)
install(FILES cli/completions/tare.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME tare)
install(FILES cli/completions/tare.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _tare)
install(FILES cli/completions/tare.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

# The licences of what is compiled in or bundled, where the system keeps them as Debian does.
file(STRINGS scripts/packages.txt groups REGEX "^build ")
string(REGEX MATCHALL "[a-z0-9.+-]+-dev" packages "${groups}")
list(REMOVE_DUPLICATES packages)
list(FILTER packages EXCLUDE REGEX "^lib(c6|gcc|stdc)")
foreach(package IN LISTS packages)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party RENAME ${package} OPTIONAL)
endforeach()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(CPACK_GENERATOR TGZ DEB)
elseif(WIN32)
  set(CPACK_GENERATOR ZIP)
else()
  set(CPACK_GENERATOR TGZ)
endif()
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Size analyzer and ML runtime slimmer for Android releases")
set(CPACK_PACKAGE_DESCRIPTION "tare accounts for every byte of an APK, AAB, AAR or native library, and finds
the kernels of an ML runtime that the app's models never call.")
set(CPACK_PACKAGE_CONTACT "The tare project")
string(TOLOWER tare-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_PACKAGE_FILE_NAME)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "qemu-user, apksigner")
include(CPack)
