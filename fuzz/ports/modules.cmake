# The ports for other libraries. Each is a module that is loaded only when it is named.
set(ASSOC_PORT_FOLDER "${CMAKE_INSTALL_LIBDIR}/assoc/ports")
file(RELATIVE_PATH from_command "/${CMAKE_INSTALL_BINDIR}" "/${ASSOC_PORT_FOLDER}")
target_compile_definitions(assoc_ports PRIVATE ASSOC_PORT_FOLDER="${from_command}")

function(assoc_port_module name source)
  add_library(assoc_port_${name} MODULE ports/${source})
  target_link_libraries(assoc_port_${name} PRIVATE assoc_port_header ${ARGN})
  set_target_properties(assoc_port_${name} PROPERTIES OUTPUT_NAME ${name} PREFIX "" SUFFIX .so
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${ASSOC_PORT_FOLDER}" INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(assoc_command assoc_port_${name})
  if(ASSOC_INSTALL)
    install(TARGETS assoc_port_${name} DESTINATION "${ASSOC_PORT_FOLDER}")
  endif()
endfunction()

find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(GOBJECT QUIET IMPORTED_TARGET gobject-2.0)
endif()
if(GOBJECT_FOUND)
  assoc_port_module(glib glib/port.c PkgConfig::GOBJECT)
endif()

# The Objective-C adapter loads its runtime when it is opened, so it needs none to be built.
add_library(assoc_objc_adapter OBJECT ports/objc/object_system.cpp ports/objc/port.cpp
  ports/objc/root_class.cpp ports/objc/runtime.cpp)
target_link_libraries(assoc_objc_adapter PUBLIC assoc_port_header ${CMAKE_DL_LIBS})
set_target_properties(assoc_objc_adapter PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
assoc_port_module(objc objc/module.cpp assoc_objc_adapter)

# The same adapter under a runtime's name, with that runtime's library filled in.
function(assoc_objc_port name library)
  assoc_port_module(${name} objc/module.cpp assoc_objc_adapter)
  target_compile_definitions(assoc_port_${name} PRIVATE "ASSOC_OBJC_FIXED_LIBRARY=\"${library}\"")
endfunction()

include("${PROJECT_SOURCE_DIR}/ref/objc/find_libobjc2.cmake")
if(LIBOBJC2_LIBRARY)
  assoc_objc_port(libobjc2 "${LIBOBJC2_LIBRARY}")
endif()
find_library(OBJFW_LIBRARY objfwrt)
if(OBJFW_LIBRARY)
  assoc_objc_port(objfw "${OBJFW_LIBRARY}")
endif()
if(TARGET assoc_objc)
  # The loader expands $ORIGIN to the module's folder, so an installed package can be moved.
  assoc_objc_port(gnustep "$ORIGIN/../../$<TARGET_SONAME_FILE_NAME:assoc_objc>")
  add_dependencies(assoc_port_gnustep assoc_objc)
endif()
if(APPLE)
  assoc_objc_port(apple /usr/lib/libobjc.A.dylib)
endif()

if(ASSOC_INSTALL)
  install(FILES ports/rust/port.rs DESTINATION "${CMAKE_INSTALL_DOCDIR}/fuzz/ports/rust")
endif()
