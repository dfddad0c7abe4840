add_library(assoc_dense INTERFACE)
add_library(assoc::dense ALIAS assoc_dense)
target_include_directories(assoc_dense INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/dense/include>")
target_compile_features(assoc_dense INTERFACE cxx_std_20)
target_link_libraries(assoc_dense INTERFACE Threads::Threads)

if(ASSOC_TOOLS)
  add_library(assoc_model STATIC model/model.cpp)
  target_include_directories(assoc_model PUBLIC model)
endif()

# The C API, as libassoc.so (assoc::assoc) and libassoc.a (assoc::static).
function(assoc_c_library target alias type)
  add_library(${target} ${type} c/assoc.cpp)
  add_library(assoc::${alias} ALIAS ${target})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/c/include>")
  target_link_libraries(${target} PRIVATE assoc_dense)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME assoc EXPORT_NAME ${alias}
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()
assoc_c_library(assoc_shared assoc SHARED)
assoc_c_library(assoc_static static STATIC)
set_target_properties(assoc_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_options(assoc_shared PRIVATE
  "$<$<PLATFORM_ID:Linux>:LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map>")

file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.cpp)
add_library(assoc_runtime STATIC ${runtime_sources})
add_library(assoc::runtime ALIAS assoc_runtime)
target_include_directories(assoc_runtime PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/runtime/include>")
target_link_libraries(assoc_runtime PUBLIC assoc_dense)
set_target_properties(assoc_runtime PROPERTIES OUTPUT_NAME assoc-runtime EXPORT_NAME runtime POSITION_INDEPENDENT_CODE ON)
