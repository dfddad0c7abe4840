find_package(benchmark REQUIRED)
find_package(Boost 1.81 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)
# LLVM's own CMake package asks for libraries that DenseMap does not need.
find_path(LLVM_HEADERS llvm/ADT/DenseMap.h HINTS /usr/lib/llvm-19/include REQUIRED)
find_library(LLVM_SUPPORT LLVMSupport HINTS /usr/lib/llvm-19/lib REQUIRED)

add_library(bench_peers SHARED peers.cpp)
target_include_directories(bench_peers SYSTEM PRIVATE "${LLVM_HEADERS}")
target_link_libraries(bench_peers PUBLIC assoc::assoc PRIVATE Boost::headers PkgConfig::GLIB "${LLVM_SUPPORT}")
target_link_options(bench_peers PRIVATE LINKER:-Bsymbolic)

add_executable(bench_line_server line_server.cpp)
target_link_libraries(bench_line_server PRIVATE assoc_ports)

add_library(bench_gnustep_loops MODULE gnustep_loops.m)
target_compile_options(bench_gnustep_loops PRIVATE $<TARGET_PROPERTY:assoc_objc,INTERFACE_COMPILE_OPTIONS>)
target_link_libraries(bench_gnustep_loops PRIVATE gnustep-base objc)
add_library(bench_add_on_loops MODULE gnustep_loops.m)
target_link_libraries(bench_add_on_loops PRIVATE assoc_objc)
target_link_options(bench_add_on_loops PRIVATE LINKER:--no-as-needed)

add_executable(assoc_bench main.cpp checker.cpp cycles.cpp memory.cpp objects.cpp operations.cpp worst_cases.cpp)
target_link_libraries(assoc_bench PRIVATE bench_peers assoc_campaign benchmark::benchmark ${CMAKE_DL_LIBS})
# So that a call to a linked library costs what one to the baseline, through a pointer, does.
target_compile_options(assoc_bench PRIVATE -fno-plt)
target_compile_definitions(assoc_bench PRIVATE ASSOC_LINE_SERVER="$<TARGET_FILE:bench_line_server>"
  ASSOC_GNUSTEP_LOOPS="$<TARGET_FILE:bench_gnustep_loops>" ASSOC_ADD_ON_LOOPS="$<TARGET_FILE:bench_add_on_loops>")
add_dependencies(assoc_bench bench_line_server bench_gnustep_loops bench_add_on_loops)

if(TARGET assoc_objc2)
  add_executable(bench_libobjc2 libobjc2.c)
  target_compile_definitions(bench_libobjc2 PRIVATE _GNU_SOURCE)
  target_link_libraries(bench_libobjc2 PRIVATE ${CMAKE_DL_LIBS} m)
  add_dependencies(bench_libobjc2 assoc_objc2)
endif()
