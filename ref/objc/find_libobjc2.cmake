# Sets LIBOBJC2_LIBRARY to a shared libobjc2 of version 2 or later, if there is one.
# GCC's runtime and Apple's are also called libobjc, so only a symbol tells them apart.
function(assoc_is_libobjc2 result library)
  file(STRINGS "${library}" found REGEX "^objc_release_fast_np$" LIMIT_COUNT 1)
  if(NOT found OR library MATCHES "\\.a$")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_library(LIBOBJC2_LIBRARY NAMES objc objc2 VALIDATOR assoc_is_libobjc2)
