# Finds the Python that GNU Radio was built for. It goes by GNU Radio's files, since pip's
# isolated builds cannot import it. Sets `gnuradio_blanks_abi_tag`.

get_filename_component(gnuradio_prefix "${Gnuradio_DIR}" REALPATH)
string(REGEX REPLACE "/lib(64)?(/[^/]+)?/cmake/gnuradio$" "" gnuradio_prefix "${gnuradio_prefix}")

# The first python3 on PATH may be pyenv's or another conda environment's.
if(NOT DEFINED Python_EXECUTABLE)
  find_program(Python_EXECUTABLE python3 PATHS $ENV{VIRTUAL_ENV} ${gnuradio_prefix} /usr
               PATH_SUFFIXES bin NO_DEFAULT_PATH)
  if(NOT Python_EXECUTABLE)
    unset(Python_EXECUTABLE CACHE)
  endif()
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB gnuradio_extensions
     ${gnuradio_prefix}/lib*/python3*/*-packages/gnuradio/gr/gr_python.cpython-*)
if(gnuradio_extensions AND NOT gnuradio_extensions MATCHES
   "gr_python.cpython-${Python_VERSION_MAJOR}${Python_VERSION_MINOR}-")
  string(REGEX MATCH "gr_python.cpython-3([0-9]+)" unused "${gnuradio_extensions}")
  message(FATAL_ERROR
    "${Python_EXECUTABLE} is Python ${Python_VERSION}, but the GNU Radio in ${gnuradio_prefix} was "
    "built for Python 3.${CMAKE_MATCH_1}. Use that one: pass -DPython_EXECUTABLE=PATH to cmake or, "
    "for pip, make the venv with `python3.${CMAKE_MATCH_1} -m venv --system-site-packages`.")
endif()

# Modules share types only if their pybind11 tags are equal, and conda-forge blanks parts of it.
file(STRINGS ${Gnuradio_DIR}/GrPybind.cmake gnuradio_blanks_abi_tag REGEX "PYBIND11_BUILD_ABI=")
