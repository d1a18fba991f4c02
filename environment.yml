# All that building and testing needs, without root: micromamba create -f environment.yml
name: reprise
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.22
  - make
  - pkg-config
  - openmpi
  - libboost-devel
  - libboost-mpi
  - cli11
  - eigen
  - fmt
  - hdf5
  - libhwy
  - tbb-devel
  - tomlplusplus
  - xxhash
  - gtest
  - gmock
  - python >=3.11
