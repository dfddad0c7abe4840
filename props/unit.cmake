find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# An assertion's failing branch is not one that a test should reach.
if(CMAKE_BUILD_TYPE STREQUAL Coverage)
  target_compile_definitions(assoc_dense INTERFACE NDEBUG)
endif()

# A fixed seed, so that a failure in CI is a failure anywhere.
function(assoc_google_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(assoc_${name}_tests ${arg_SOURCES})
  target_include_directories(assoc_${name}_tests PRIVATE support ../fuzz/targets)
  target_link_libraries(assoc_${name}_tests PRIVATE ${arg_LIBRARIES} GTest::gmock_main rapidcheck_gtest)
  add_test(NAME ${name} COMMAND assoc_${name}_tests --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT 600)
endfunction()

assoc_google_test(laws SOURCES store/laws_test.cpp LIBRARIES assoc::assoc)
assoc_google_test(store SOURCES store/table_test.cpp store/heap_test.cpp store/store_test.cpp store/faults_test.cpp
  store/interleaving_test.cpp LIBRARIES assoc::dense)
assoc_google_test(thread SOURCES store/threads_test.cpp store/no_hang_test.cpp runtime/objects_test.cpp
  LIBRARIES assoc::runtime)
assoc_google_test(classes SOURCES runtime/classes_test.cpp LIBRARIES assoc::runtime assoc_model)
assoc_google_test(checker
  SOURCES checker/trace_test.cpp checker/judge_test.cpp checker/history_test.cpp checker/search_test.cpp
    checker/corpus_test.cpp checker/known_failures_test.cpp checker/likeness_test.cpp
    checker/model_test.cpp
  LIBRARIES assoc_cli)

if(CMAKE_CXX_FLAGS MATCHES "sanitize=address")
  add_executable(assoc_leaks runtime/leaks.cpp)
  target_link_libraries(assoc_leaks PRIVATE assoc::runtime)
  add_test(NAME a_held_value_is_no_leak COMMAND assoc_leaks)
  add_test(NAME a_leaked_owner_is_reported COMMAND assoc_leaks leak)
  set_tests_properties(a_leaked_owner_is_reported PROPERTIES
    PASS_REGULAR_EXPRESSION "AddressSanitizer: 40 byte\\(s\\) leaked in 1 allocation")
endif()

# The unit tests run the corpus, on a deeper stack: MEMORY-3 holds only for an optimised build.
add_test(NAME check COMMAND assoc::command check --port dense --port runtime --port model --no-corpus --traces 8)
add_test(NAME fuzz COMMAND assoc::command fuzz --port dense --port runtime --traces 20000 --seed 1)
