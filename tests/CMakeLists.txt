find_package(GTest REQUIRED)
include(GoogleTest)

add_library(other_cluster MODULE support/other_cluster.c)
target_link_libraries(other_cluster PRIVATE m ${CMAKE_DL_LIBS})

# One test program a module, from tests/NAME. Those of tests/cli run the built program.
get_property(modules GLOBAL PROPERTY REPRISE_MODULES)
foreach(name IN LISTS modules ITEMS cli)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(test_${name} ${sources})
  target_include_directories(test_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  # Optimising the test macros costs more time than it saves.
  target_compile_options(test_${name} PRIVATE -O0)
  target_compile_definitions(test_${name} PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
  target_link_libraries(test_${name} PRIVATE GTest::gmock GTest::gtest_main)
  if(name STREQUAL "cli")
    add_dependencies(test_cli reprise other_cluster)
    target_compile_definitions(test_cli PRIVATE
      REPRISE_PROGRAM="$<TARGET_FILE:reprise>" MPIRUN_PROGRAM="${MPIEXEC_EXECUTABLE}"
      OTHER_CLUSTER_LIBRARY="$<TARGET_FILE:other_cluster>")
    target_link_libraries(test_cli PRIVATE reprise_campaign HDF5::HDF5)
  else()
    target_link_libraries(test_${name} PRIVATE reprise_${name} reprise_study)
  endif()
  gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endforeach()

add_test(NAME slurm COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/slurm/run.sh $<TARGET_FILE:reprise>)
set_tests_properties(slurm PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)

add_executable(intake EXCLUDE_FROM_ALL benchmarks/intake.cpp)
target_link_libraries(intake PRIVATE reprise_campaign)
