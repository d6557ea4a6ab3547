# The test puts the stand-in for TensorFlow Lite beside this folder, as tflite/.
cmake_minimum_required(VERSION 3.20)
project(LiteRT LANGUAGES CXX C)
set(TFLITE_SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/../tflite" CACHE PATH "")
add_subdirectory("${TFLITE_SOURCE_DIR}" tflite_build EXCLUDE_FROM_ALL)
add_subdirectory(c)
