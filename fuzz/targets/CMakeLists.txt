set(ASSOC_FUZZING_ENGINE -fsanitize=fuzzer CACHE STRING "What the fuzz targets link for their main")

add_library(assoc_trace_target OBJECT trace_target.cpp)
target_link_libraries(assoc_trace_target PUBLIC assoc_report)

add_custom_target(fuzzers)
function(assoc_fuzz_target name)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN} ${ASSOC_FUZZING_ENGINE})
  add_dependencies(fuzzers fuzz_${name})
endfunction()

assoc_fuzz_target(store assoc_trace_target)
assoc_fuzz_target(parser assoc_trace_target)
assoc_fuzz_target(protocol assoc_trace_target)
assoc_fuzz_target(threads assoc_trace_target)
assoc_fuzz_target(table assoc_dense)
assoc_fuzz_target(classes assoc_runtime assoc_model)
