# One static program for another machine, from sources alone: Debian's packaged libraries are built
# for this one. It leaves out the tests that need RapidCheck.
cmake_minimum_required(VERSION 3.25)
project(assoc_cross C CXX)
set(CMAKE_CXX_STANDARD 20)
cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../..")

include("${root}/fuzz/embed.cmake")
assoc_embed_rules("${root}/SPEC.md" rules.inc)
file(COPY /usr/include/fmt /usr/include/nlohmann DESTINATION headers)
set(googletest /usr/src/googletest/googletest)

file(GLOB sources "${root}/fuzz/trace/*.cpp" "${root}/fuzz/drive/*.cpp" "${root}/fuzz/system/*.cpp"
  "${root}/fuzz/check/*.cpp"
  "${root}/fuzz/search/generat*.cpp" "${root}/fuzz/ports/dense_port.cpp" "${root}/fuzz/ports/plain_host.cpp"
  "${root}/ref/model/*.cpp" "${root}/props/store/heap_test.cpp" "${root}/props/store/store_test.cpp"
  "${root}/props/store/faults_test.cpp" "${root}/props/store/threads_test.cpp")
add_executable(cross_tests corpus_test.cpp ${sources} "${googletest}/src/gtest-all.cc" "${googletest}/src/gtest_main.cc")
foreach(folder fuzz/system fuzz/trace fuzz/port fuzz/port/include fuzz/drive fuzz/check fuzz/search fuzz/ports ref/model ref/dense/include props/support)
  target_include_directories(cross_tests PRIVATE "${root}/${folder}")
endforeach()
target_include_directories(cross_tests SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/headers"
  "${googletest}" "${googletest}/include")
target_compile_definitions(cross_tests PRIVATE FMT_HEADER_ONLY CORPUS="${root}/corpus/rules")
target_compile_options(cross_tests PRIVATE -Wno-psabi)
set_source_files_properties("${root}/fuzz/ports/dense_port.cpp" "${root}/props/store/threads_test.cpp" PROPERTIES COMPILE_OPTIONS -O2)
target_link_options(cross_tests PRIVATE -static -pthread)
target_link_libraries(cross_tests PRIVATE dl)
