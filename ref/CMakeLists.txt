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
