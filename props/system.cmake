add_subdirectory(schedules)
add_subdirectory(hosts)

add_test(NAME scripts COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/system/test_scripts.py")

add_executable(assoc_deep_chain store/deep_chain.cpp)
target_link_libraries(assoc_deep_chain PRIVATE assoc::assoc)
add_test(NAME deep_chain COMMAND assoc_deep_chain)

add_executable(assoc_witness runtime/witness.cpp)
target_link_libraries(assoc_witness PRIVATE assoc::runtime)

add_library(assoc_sample_port MODULE system/programs/sample_port.cpp)
target_link_libraries(assoc_sample_port PRIVATE assoc::port)
target_compile_options(assoc_sample_port PRIVATE -g)

add_test(NAME mutant_pairs COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/mutants/pairs.py" --seeds 1 --traces 4
  nil-owner-is-marked set-nil-ignores-a-ban a-weak-copy-is-nil a-pop-counts-its-entries-first)
set_tests_properties(mutant_pairs PROPERTIES ENVIRONMENT "ASSOC_BUILD=${PROJECT_BINARY_DIR}" TIMEOUT 900)

# These use the built programs as people do.
foreach(suite command ports verdicts findings known_failures files limits reports documents objc rust package)
  add_test(NAME ${suite} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/system/test_${suite}.py")
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT "ASSOC_BUILD=${PROJECT_BINARY_DIR}" TIMEOUT 900)
endforeach()
if(TARGET assoc_objc2)
  add_test(NAME libobjc2 COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/system/test_libobjc2.py")
  set_tests_properties(libobjc2 PROPERTIES TIMEOUT 900
    ENVIRONMENT "ASSOC_BUILD=${PROJECT_BINARY_DIR};LIBOBJC2_LIBRARY=${LIBOBJC2_LIBRARY}")
endif()
