cmake_minimum_required(VERSION 3.25)
project(assoc VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Objective-C associated objects: a fast store and a conformance kit")

# A project that embeds the store gets the libraries, and nothing else.
option(ASSOC_TOOLS "Build the assoc command" ${PROJECT_IS_TOP_LEVEL})
option(ASSOC_TESTS "Build the tests" OFF)
option(ASSOC_FUZZERS "Build the libFuzzer targets" OFF)

include(GNUInstallDirs)
find_package(Threads REQUIRED)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}")
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}")
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}")
  add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
endif()

add_subdirectory(ref)
if(ASSOC_TOOLS)
  add_subdirectory(fuzz)
endif()
if(ASSOC_TESTS)
  enable_testing()
  add_subdirectory(props)
endif()
