name: gr-amlss
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gnuradio-core=3.10.12
  - gnuradio-grc
  - gnuradio-qtgui
  - gnuradio-uhd
  - gnuradio-zeromq
  # The default build is for Qt 6, and aborts GNU Radio's Qt 5 sinks. This one is for x86-64:
  # elsewhere, take the build that depends on qt-main.
  - qwt=6.3.0=h7c222af_0
  # The series that GNU Radio was built with.
  - pybind11=3.0
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - libboost-devel
  - eigen
  - libhwy
  - pip
  - scipy
  - matplotlib-base
  - h5py
  - tqdm
  - cloudpickle
