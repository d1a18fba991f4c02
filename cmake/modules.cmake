# Scalable vectors cannot be members of arrays, and the x86 sets left out add only build time.
add_library(highway INTERFACE)
target_link_libraries(highway INTERFACE hwy::hwy)
target_compile_definitions(highway INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

# reprise_module(NAME [PUBLIC ...] [PRIVATE ...]): the library of include/reprise/NAME and src/NAME.
function(reprise_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  foreach(source IN LISTS sources)
    # A file that includes itself once for each instruction set must be compiled alone.
    file(STRINGS ${source} includes_itself REGEX "^#define HWY_TARGET_INCLUDE")
    if(includes_itself)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
  add_library(reprise_${name} STATIC ${sources})
  target_include_directories(reprise_${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(reprise_${name} PRIVATE REPRISE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(reprise_${name} ${ARGN})
  set_property(GLOBAL APPEND PROPERTY REPRISE_MODULES ${name})
endfunction()
