find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED GLOBAL)
find_package(nlohmann_json REQUIRED GLOBAL)
find_package(pugixml REQUIRED GLOBAL)

# One library for each folder. It sees only the headers of those that it names.
function(assoc_layer folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main.cpp$")
  add_library(assoc_${folder} STATIC ${sources})
  target_include_directories(assoc_${folder} PUBLIC ${folder} "${CMAKE_CURRENT_BINARY_DIR}/${folder}")
  target_link_libraries(assoc_${folder} PUBLIC ${ARGN})
endfunction()

add_library(assoc_port_header INTERFACE)
target_include_directories(assoc_port_header INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/port/include>")

assoc_layer(trace fmt::fmt)
assoc_layer(port assoc_trace assoc_port_header ${CMAKE_DL_LIBS})
assoc_layer(drive assoc_port Threads::Threads)
assoc_layer(check assoc_trace assoc_model)
assoc_layer(search assoc_trace)
assoc_layer(ports assoc_port assoc_check assoc_dense assoc_runtime)
assoc_layer(campaign assoc_drive assoc_check assoc_search assoc_ports)
assoc_layer(report assoc_campaign nlohmann_json::nlohmann_json pugixml::pugixml)
assoc_layer(export assoc_report)
assoc_layer(cli assoc_report assoc_export)

add_executable(assoc_command cli/main.cpp)
set_target_properties(assoc_command PROPERTIES OUTPUT_NAME assoc)
target_link_libraries(assoc_command PRIVATE assoc_cli CLI11::CLI11)
target_compile_definitions(assoc_command PRIVATE ASSOC_VERSION="${PROJECT_VERSION}")

include(embed.cmake)
assoc_embed_rules("${PROJECT_SOURCE_DIR}/SPEC.md" trace/rules.inc)
assoc_embed_corpus(corpus/rules cli/corpus.inc)
assoc_embed_text("${CMAKE_CURRENT_SOURCE_DIR}/export/prelude.m.in" export/prelude.inc)

include(ports/modules.cmake)
if(ASSOC_FUZZERS)
  add_subdirectory(targets)
endif()
