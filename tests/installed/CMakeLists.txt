# A user's C++ program, which ./run check-install builds against an installed gr-amlss.
cmake_minimum_required(VERSION 3.18)
project(two_sources CXX C)

find_package(Gnuradio 3.10 REQUIRED COMPONENTS blocks)
find_package(gnuradio-amlss 0.1 REQUIRED)

add_executable(two_sources two_sources.cc)
target_link_libraries(two_sources gnuradio::gnuradio-amlss gnuradio::gnuradio-blocks)
