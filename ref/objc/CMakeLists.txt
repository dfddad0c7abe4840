# libassoc-objc, if GNUstep Base and GCC's Objective-C runtime are installed.
find_program(GNUSTEP_CONFIG gnustep-config)
find_program(GCC_PROGRAM gcc)
if(NOT GNUSTEP_CONFIG OR NOT GCC_PROGRAM)
  return()
endif()

function(assoc_words_from variable)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE)
  separate_arguments(output UNIX_COMMAND "${output}")
  set(${variable} ${output} PARENT_SCOPE)
endfunction()

# Only what Foundation needs: not its optimisation and warning flags, nor a user's own folders.
assoc_words_from(flags "${GNUSTEP_CONFIG}" --objc-flags)
list(FILTER flags INCLUDE REGEX "^-(DGNU|D_NATIVE|fexceptions|fobjc-exceptions|fconstant-string|pthread)")
list(REMOVE_DUPLICATES flags)
assoc_words_from(foundation_headers "${GNUSTEP_CONFIG}" --variable=GNUSTEP_SYSTEM_HEADERS)
assoc_words_from(libraries "${GNUSTEP_CONFIG}" --base-libs)
list(FILTER libraries INCLUDE REGEX "^-(l|L|pthread|shared-libgcc)")
list(FILTER libraries EXCLUDE REGEX "/GNUstep/Library/Libraries$")
assoc_words_from(gcc_headers "${GCC_PROGRAM}" -print-file-name=include)
if(NOT EXISTS "${foundation_headers}/Foundation/Foundation.h" OR NOT EXISTS "${gcc_headers}/objc/runtime.h")
  return()
endif()
# Clang looks in GCC's folder only if told to.
list(APPEND flags "-isystem${foundation_headers}" "-idirafter${gcc_headers}")

include(CheckFunctionExists)
set(CMAKE_REQUIRED_LIBRARIES ${libraries})
check_function_exists(objc_setAssociatedObject FOUNDATION_HAS_ASSOCIATIONS)

if(FOUNDATION_HAS_ASSOCIATIONS)
  message(STATUS "Foundation has associated objects already: assoc-objc will only name it")
  set(pc_own_cflags "-include GNUstepBase/GSObjCRuntime.h")
else()
  # With no Objective-C language enabled, CMake hands .m files to the C compiler, which knows them.
  add_library(assoc_objc SHARED associations.m deaths.m selectors.c)
  target_include_directories(assoc_objc PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
  target_compile_options(assoc_objc INTERFACE ${flags}
    PRIVATE -std=gnu11 -Wno-unused-parameter -Wno-cast-function-type "-idirafter${gcc_headers}")
  set_source_files_properties(associations.m deaths.m PROPERTIES COMPILE_OPTIONS "${flags}")
  target_compile_definitions(assoc_objc PRIVATE _GNU_SOURCE)
  target_link_libraries(assoc_objc PRIVATE assoc_static PUBLIC ${libraries})
  target_link_options(assoc_objc PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  set_target_properties(assoc_objc PROPERTIES OUTPUT_NAME assoc-objc VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE CXX)
  install(TARGETS assoc_objc)
  install(DIRECTORY include/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/assoc-objc")
  set(pc_own_cflags "-I\${includedir}/assoc-objc")
  # A program may call none of the three functions itself, and still needs its deaths heard.
  set(pc_own_libs "-L\${libdir} -Wl,--push-state,--no-as-needed,-lassoc-objc,--pop-state")
endif()

# gcc compiles Objective-C as C89 unless told otherwise.
list(JOIN flags " " pc_cflags)
string(PREPEND pc_cflags "-std=gnu11 ")
list(JOIN libraries " " pc_libs)
assoc_install_pkg_config(assoc-objc)
