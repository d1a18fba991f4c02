# Read by find_package(reprise). The libraries are static, so their users link what they link.
enable_language(C)  # FindHDF5 compiles a C program
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/reprise-targets.cmake)
