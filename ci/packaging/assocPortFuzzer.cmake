# assoc_add_port_fuzzer(NAME name TARGET library [LEVEL core|objc4|safe] [KNOWN_FAILURES file])
#
# Adds a libFuzzer program that runs traces on the port in TARGET, which is a static, shared or object
# library. The known failures are built in, so that the program needs no other file.
function(assoc_add_port_fuzzer)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;TARGET;LEVEL;KNOWN_FAILURES" "")
  if(NOT arg_NAME OR NOT arg_TARGET OR arg_UNPARSED_ARGUMENTS OR NOT "${arg_LEVEL}" MATCHES "^(core|objc4|safe|)$")
    message(FATAL_ERROR "assoc_add_port_fuzzer takes NAME and TARGET, and may take LEVEL core|objc4|safe and KNOWN_FAILURES")
  endif()
  if(NOT TARGET assoc::fuzzer)
    message(FATAL_ERROR "assoc_add_port_fuzzer needs assoc's checker: build assoc with ASSOC_TOOLS on")
  endif()
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    message(FATAL_ERROR "assoc_add_port_fuzzer links C++ code: add CXX to the project's languages")
  endif()
  find_package(fmt REQUIRED)
  set(bytes "")
  if(arg_KNOWN_FAILURES)
    cmake_path(ABSOLUTE_PATH arg_KNOWN_FAILURES)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${arg_KNOWN_FAILURES}")
    file(READ "${arg_KNOWN_FAILURES}" bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  endif()
  file(CONFIGURE OUTPUT "${arg_NAME}_settings.cpp" @ONLY CONTENT [[
extern "C" const char assoc_fuzzer_level[] = "@arg_LEVEL@";
extern "C" const char assoc_fuzzer_known_failures[] = "@bytes@";
]])
  set(engine -fsanitize=fuzzer)
  if(DEFINED ENV{LIB_FUZZING_ENGINE}) # OSS-Fuzz names its engine so.
    set(engine "$ENV{LIB_FUZZING_ENGINE}")
  endif()
  add_executable(${arg_NAME} "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}_settings.cpp")
  target_link_options(${arg_NAME} PRIVATE LINKER:-u,LLVMFuzzerCustomMutator)
  target_link_libraries(${arg_NAME} PRIVATE assoc::fuzzer ${arg_TARGET} ${engine})
endfunction()
