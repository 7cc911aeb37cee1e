# The build behind pip and scripts/. BUILD is its twin for Bazel, with the same globs and flags.
cmake_minimum_required(VERSION 3.24)
project(tensorflow_ragged_ext LANGUAGES CXX)

# TensorFlow's Abseil symbols are those of C++17.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(ICU COMPONENTS uc data)
if(NOT ICU_FOUND)
  message(FATAL_ERROR "ICU was not found. Install it with one of:\n"
    "  sudo apt-get install libicu-dev\n"
    "  sudo dnf install libicu-devel\n"
    "  conda install -c conda-forge icu && export ICU_ROOT=$CONDA_PREFIX")
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pip_package/probe.py)
execute_process(COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/pip_package/probe.py
                OUTPUT_VARIABLE probe COMMAND_ERROR_IS_FATAL ANY)
foreach(key tensorflow_version tensorflow_include tensorflow_library tensorflow_defines
            nvcc nvcc_flags cuda_runtime)
  string(JSON ${key} GET "${probe}" ${key})
endforeach()
separate_arguments(tensorflow_defines)
separate_arguments(nvcc_flags)
message(STATUS "TensorFlow ${tensorflow_version}: ${tensorflow_library}")

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS kernels/core/*.cc)
add_library(core OBJECT ${core_sources})
target_include_directories(core PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(core PUBLIC -Wall)
target_link_libraries(core PUBLIC ICU::uc ICU::data)

file(GLOB glue_sources CONFIGURE_DEPENDS ops/*.cc ops/*/*.cc kernels/*.cc kernels/support/*.cc
     kernels/text/*.cc)
add_library(_ops MODULE ${glue_sources} pip_package/stamp.cc)
set_target_properties(_ops PROPERTIES PREFIX "")
set_property(SOURCE pip_package/stamp.cc
             PROPERTY COMPILE_DEFINITIONS RAGGED_EXT_TENSORFLOW=${tensorflow_version})
target_include_directories(_ops SYSTEM PRIVATE ${tensorflow_include})
target_compile_definitions(_ops PRIVATE ${tensorflow_defines} NDEBUG)
target_compile_options(_ops PRIVATE -O2)

if(nvcc)
  message(STATUS "GPU kernels: ${nvcc}")
  file(GLOB cuda_sources CONFIGURE_DEPENDS kernels/cuda/*.cu)
  foreach(source ${cuda_sources})
    cmake_path(GET source FILENAME name)
    add_custom_command(
      OUTPUT ${name}.o DEPENDS ${source} DEPFILE ${name}.d VERBATIM
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${nvcc} ${nvcc_flags} -I${PROJECT_SOURCE_DIR}
              -MD -MF ${name}.d -c ${source} -o ${name}.o)
    target_sources(_ops PRIVATE ${name}.o)
  endforeach()
  set_property(SOURCE kernels/support/call.cc kernels/support/devices.cc
               PROPERTY COMPILE_DEFINITIONS RAGGED_EXT_CUDA)
  # This comes before TensorFlow's library, which exports cuda* symbols of its own.
  target_link_libraries(_ops PRIVATE ${cuda_runtime} dl rt)
else()
  message(STATUS "GPU kernels: off")
endif()

target_link_libraries(_ops PRIVATE core ${tensorflow_library} pthread)
target_link_options(_ops PRIVATE
  LINKER:-z,defs LINKER:--version-script=${PROJECT_SOURCE_DIR}/pip_package/exports.lds)

# TensorFlow's library is always loaded first, so only ICU may need a search path.
list(GET ICU_LIBRARIES 0 icu_library)
cmake_path(GET icu_library PARENT_PATH icu_folder)
if(NOT icu_folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
  set_target_properties(_ops PROPERTIES INSTALL_RPATH ${icu_folder})
endif()
install(TARGETS _ops DESTINATION tensorflow_ragged_ext)
