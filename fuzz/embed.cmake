# Text that is built into the command. Each output is relative to the current build folder.

# Writes one RULE(...) line to `output` for each rule in `spec`.
function(assoc_embed_rules spec output)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${spec}")
  file(STRINGS "${spec}" lines REGEX "^- \\*\\*[A-Z]+-[0-9]+\\*\\*")
  set(text "")
  foreach(line IN LISTS lines)
    if(NOT line MATCHES
       "^- \\*\\*([A-Z]+)-([0-9]+)\\*\\* \\(([a-z4]+)(; needs ([a-z, -]+))?(; by tests)?\\) (.+\\.)$")
      message(FATAL_ERROR "${spec}: a rule must be one line, and one sentence: ${line}")
    endif()
    set(by_tests false)
    if(CMAKE_MATCH_6)
      set(by_tests true)
    endif()
    string(APPEND text
      "RULE(${CMAKE_MATCH_1}_${CMAKE_MATCH_2}, \"${CMAKE_MATCH_1}-${CMAKE_MATCH_2}\", "
      "${CMAKE_MATCH_3}, \"${CMAKE_MATCH_5}\", ${by_tests}, R\"(${CMAKE_MATCH_7})\")\n")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" CONTENT "@text@" @ONLY)
endfunction()

# Writes one TRACE(...) line for each trace in `folder`, which is relative to the project.
function(assoc_embed_corpus folder output)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/${folder}/*.trace")
  set(text "")
  foreach(file IN LISTS files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${file}")
    file(READ "${PROJECT_SOURCE_DIR}/${file}" trace)
    string(APPEND text "TRACE(\"${file}\", R\"embedded(${trace})embedded\")\n")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" CONTENT "@text@" @ONLY)
endfunction()

# Writes a file as one string literal.
function(assoc_embed_text file output)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" text)
  file(CONFIGURE OUTPUT "${output}" CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endfunction()
