include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/assocTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/assocPortTest.cmake")
