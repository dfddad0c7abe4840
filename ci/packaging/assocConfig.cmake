include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/assocTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/assocPortTest.cmake")

# A component is a target's name. Some, such as objc, exist only if their runtime was found.
foreach(assoc_component IN LISTS assoc_FIND_COMPONENTS)
  if(TARGET assoc::${assoc_component})
    set(assoc_${assoc_component}_FOUND TRUE)
  elseif(assoc_FIND_REQUIRED_${assoc_component})
    set(assoc_FOUND FALSE)
    set(assoc_NOT_FOUND_MESSAGE "This installation of assoc has no component '${assoc_component}'.")
  endif()
endforeach()
