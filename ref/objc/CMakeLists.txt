# The add-on, for each Objective-C runtime that is installed. It is plain C, and needs none of their
# headers. It works on loaded ELF images, and Apple's runtime has no need of it.
if(APPLE OR WIN32)
  return()
endif()
include(find_foundation.cmake)
include(find_libobjc2.cmake)

# Makes assoc_NAME, also known as assoc::NAME, from the shared files and those in one subfolder.
function(assoc_add_on name type file runtime)
  set(target assoc_${name})
  file(GLOB sources CONFIGURE_DEPENDS *.c ${runtime}/*.c)
  add_library(${target} ${type} ${sources})
  add_library(assoc::${name} ALIAS ${target})
  target_include_directories(${target} PRIVATE . ${runtime})
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE ASSOC_VERSION="${PROJECT_VERSION}")
  # A value's dealloc may throw, and each call through the PLT would add to every object's death.
  target_compile_options(${target} PRIVATE -fexceptions -fno-plt)
  target_link_libraries(${target} PRIVATE assoc_static ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} EXPORT_NAME ${name} C_VISIBILITY_PRESET hidden)
  if(type STREQUAL SHARED)
    target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
    set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE CXX
      INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
  if(ASSOC_INSTALL)
    install(TARGETS ${target} EXPORT assocTargets)
  endif()
endfunction()

if(LIBOBJC2_LIBRARY)
  include(CheckLibraryExists)
  check_library_exists("${LIBOBJC2_LIBRARY}" __objc_load "" LIBOBJC2_LINKS)
endif()
if(LIBOBJC2_LIBRARY AND LIBOBJC2_LINKS)
  assoc_add_on(objc2 SHARED assoc-objc2 libobjc2)
  target_link_libraries(assoc_objc2 PRIVATE "${LIBOBJC2_LIBRARY}")
  assoc_install_pkg_config(assoc-objc2)
endif()

list(JOIN foundation_libraries " " pc_foundation_libs)
if(foundation_runtime STREQUAL gcc)
  set(headers "${CMAKE_INSTALL_INCLUDEDIR}/assoc-objc")
  cmake_path(ABSOLUTE_PATH headers BASE_DIRECTORY "$<INSTALL_PREFIX>" OUTPUT_VARIABLE installed_headers)
  if(FOUNDATION_HAS_ASSOCIATIONS)
    set(declared_by_base -DASSOC_OBJC_DECLARED_BY_BASE)
  endif()
  # Clang has no use for the specs file, and would say so.
  list(APPEND foundation_flags ${declared_by_base} -Wno-unused-command-line-argument)

  assoc_add_on(objc SHARED assoc-objc gcc)
  assoc_add_on(objc_static STATIC assoc-objc gcc)
  foreach(target assoc_objc assoc_objc_static)
    target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
      "$<INSTALL_INTERFACE:${headers}>")
    target_compile_options(${target} PRIVATE ${declared_by_base} INTERFACE ${foundation_flags}
      "$<BUILD_INTERFACE:-specs=${CMAKE_CURRENT_SOURCE_DIR}/include/objc-gnu11.specs>"
      "$<INSTALL_INTERFACE:-specs=${installed_headers}/objc-gnu11.specs>")
    target_link_libraries(${target} PUBLIC ${foundation_libraries})
  endforeach()
  target_link_libraries(assoc_objc_static INTERFACE ${cxx_library})
  if(ASSOC_INSTALL)
    install(DIRECTORY include/ DESTINATION "${headers}")
  endif()

  list(JOIN foundation_flags " " pc_cflags)
  string(PREPEND pc_cflags "-I\${includedir}/assoc-objc -specs=\${includedir}/assoc-objc/objc-gnu11.specs ")
  set(pc_libs "-lassoc-objc ${pc_foundation_libs}")
  assoc_install_pkg_config(assoc-objc)
  assoc_install_pkg_config(assoc-objc-static)
elseif(foundation_runtime STREQUAL libobjc2)
  # So the same pkg-config name serves a Foundation on either runtime.
  list(JOIN foundation_flags " " pc_cflags)
  set(pc_libs "${pc_foundation_libs}")
  if(TARGET assoc_objc2)
    string(PREPEND pc_libs "-lassoc-objc2 ")
  endif()
  assoc_install_pkg_config(assoc-objc)
endif()
