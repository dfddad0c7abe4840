# The presets use the Clang that CI does, or else any Clang, or else the system's compiler. CC and CXX
# choose another.
if(NOT DEFINED ENV{CC} AND NOT DEFINED ENV{CXX} AND NOT DEFINED CMAKE_CXX_COMPILER)
  find_program(ASSOC_CLANG NAMES clang-19 clang)
  find_program(ASSOC_CLANGXX NAMES clang++-19 clang++)
  if(ASSOC_CLANG AND ASSOC_CLANGXX)
    set(CMAKE_C_COMPILER "${ASSOC_CLANG}" CACHE FILEPATH "C compiler")
    set(CMAKE_CXX_COMPILER "${ASSOC_CLANGXX}" CACHE FILEPATH "C++ compiler")
  endif()
endif()
