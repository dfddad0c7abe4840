# Real object systems as hosts, each through the shared library's C API.
find_package(PkgConfig REQUIRED)
pkg_check_modules(HOST_GOBJECT REQUIRED IMPORTED_TARGET gobject-2.0)
pkg_check_modules(HOST_PYTHON REQUIRED IMPORTED_TARGET python3-embed)
pkg_check_modules(HOST_BOEHM REQUIRED IMPORTED_TARGET bdw-gc)

function(assoc_host_test name)
  add_executable(assoc_host_${name} ${name}.c)
  target_link_libraries(assoc_host_${name} PRIVATE assoc::assoc Threads::Threads ${ARGN})
  add_test(NAME host_${name} COMMAND assoc_host_${name})
  set_tests_properties(host_${name} PROPERTIES TIMEOUT 120)
endfunction()

assoc_host_test(gobject PkgConfig::HOST_GOBJECT)
assoc_host_test(cpython PkgConfig::HOST_PYTHON)
assoc_host_test(boehm PkgConfig::HOST_BOEHM)

# Only the program is built with ThreadSanitizer, as when the library comes from a package.
assoc_host_test(thread_sanitizer -fsanitize=thread)
target_compile_options(assoc_host_thread_sanitizer PRIVATE -fsanitize=thread)
add_test(NAME host_thread_sanitizer_sees_a_real_race COMMAND assoc_host_thread_sanitizer race)
set_tests_properties(host_thread_sanitizer_sees_a_real_race PROPERTIES PASS_REGULAR_EXPRESSION "data race")
