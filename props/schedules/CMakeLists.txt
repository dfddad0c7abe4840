# Relacy switches stacks by hand, which no sanitizer can follow, and predates C++17.
add_library(assoc_simulator STATIC simulator.cpp)
set_target_properties(assoc_simulator PROPERTIES CXX_STANDARD 14)
target_compile_options(assoc_simulator PRIVATE -U_FORTIFY_SOURCE -fno-delete-null-pointer-checks)
add_executable(assoc_schedules scenarios.cpp)
target_link_libraries(assoc_schedules PRIVATE assoc_simulator assoc::dense)

add_test(NAME schedules COMMAND assoc_schedules)
foreach(order load-acquire store-release lock-acquire light-fence heavy-fence)
  add_test(NAME schedules_need_${order} COMMAND assoc_schedules ${order})
  set_tests_properties(schedules_need_${order} PROPERTIES PASS_REGULAR_EXPRESSION "caught by")
endforeach()
