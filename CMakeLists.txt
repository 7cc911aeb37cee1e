cmake_minimum_required(VERSION 3.24)
project(tensorflow_ragged_ext LANGUAGES CXX)

# TensorFlow's Abseil symbols are those of C++17.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(ICU REQUIRED COMPONENTS uc data)
execute_process(COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/pip_package/probe.py
                OUTPUT_VARIABLE probe COMMAND_ERROR_IS_FATAL ANY)
foreach(key include library flags)
  string(JSON tensorflow_${key} GET "${probe}" ${key})
endforeach()
separate_arguments(tensorflow_flags)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS kernels/core/*.cc)
add_library(core OBJECT ${core_sources})
target_include_directories(core PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(core PUBLIC -Wall)
target_link_libraries(core PUBLIC ICU::uc ICU::data)

file(GLOB glue_sources CONFIGURE_DEPENDS ops/*.cc kernels/*.cc)
add_library(_ops MODULE ${glue_sources})
set_target_properties(_ops PROPERTIES PREFIX "")
target_include_directories(_ops SYSTEM PRIVATE ${tensorflow_include})
target_compile_options(_ops PRIVATE ${tensorflow_flags} -DNDEBUG -O2)
target_link_libraries(_ops PRIVATE core ${tensorflow_library})
target_link_options(_ops PRIVATE -Wl,-z,defs)
install(TARGETS _ops DESTINATION tensorflow_ragged_ext)
