# reprise_module(NAME [PUBLIC ...] [PRIVATE ...]): the library of include/reprise/NAME and src/NAME.
function(reprise_module name)
  file(GLOB sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  if(NOT sources)
    set(sources ${CMAKE_BINARY_DIR}/empty.cpp)
    file(CONFIGURE OUTPUT ${sources} CONTENT "")
  endif()
  add_library(reprise_${name} STATIC ${sources})
  target_include_directories(reprise_${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(reprise_${name} PRIVATE REPRISE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(reprise_${name} ${ARGN})
  set_property(GLOBAL APPEND PROPERTY REPRISE_MODULES ${name})
endfunction()
