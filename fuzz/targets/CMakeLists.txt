set(ASSOC_FUZZING_ENGINE -fsanitize=fuzzer CACHE STRING "What the fuzz targets link for their main")

add_library(assoc_trace_target OBJECT trace_target.cpp)
target_link_libraries(assoc_trace_target PUBLIC assoc_report)

# What users link: the checker in one archive. Only what the target calls is taken from it.
add_library(assoc_fuzzer STATIC linked_port.cpp $<TARGET_OBJECTS:assoc_trace_target> $<TARGET_OBJECTS:assoc_model>
  $<TARGET_OBJECTS:assoc_system> $<TARGET_OBJECTS:assoc_trace> $<TARGET_OBJECTS:assoc_port>
  $<TARGET_OBJECTS:assoc_drive> $<TARGET_OBJECTS:assoc_check> $<TARGET_OBJECTS:assoc_search>
  $<TARGET_OBJECTS:assoc_ports> $<TARGET_OBJECTS:assoc_run> $<TARGET_OBJECTS:assoc_campaign>
  $<TARGET_OBJECTS:assoc_report>)
add_library(assoc::fuzzer ALIAS assoc_fuzzer)
set_target_properties(assoc_fuzzer PROPERTIES EXPORT_NAME fuzzer OUTPUT_NAME assoc-fuzzer)
target_include_directories(assoc_fuzzer PRIVATE $<TARGET_PROPERTY:assoc_trace_target,INCLUDE_DIRECTORIES>)
target_compile_definitions(assoc_fuzzer PRIVATE $<TARGET_PROPERTY:assoc_trace_target,COMPILE_DEFINITIONS>)
target_compile_features(assoc_fuzzer PRIVATE cxx_std_20)
target_link_libraries(assoc_fuzzer INTERFACE "$<LINK_ONLY:$<1:${ASSOC_FMT}>>" Threads::Threads ${CMAKE_DL_LIBS})
if(ASSOC_INSTALL)
  install(TARGETS assoc_fuzzer EXPORT assocTargets)
endif()

if(NOT ASSOC_FUZZERS)
  return()
endif()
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
