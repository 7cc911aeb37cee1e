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

file(GLOB core_sources CONFIGURE_DEPENDS kernels/core/*.cc kernels/core/text/*.cc)
list(FILTER core_sources EXCLUDE REGEX "/unit.cc$")
add_library(core OBJECT ${core_sources})
target_include_directories(core PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(core PUBLIC -Wall)
target_link_libraries(core PUBLIC ICU::uc ICU::data)

# TensorFlow's headers take longer to compile than any one file of glue, so files share a batch.
file(GLOB glue_sources CONFIGURE_DEPENDS ops/*/*.cc kernels/ragged/*.cc kernels/support/*.cc
     kernels/text/*.cc)
add_library(_ops MODULE ${glue_sources} pip_package/stamp.cc)
set_target_properties(_ops PROPERTIES PREFIX "" UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
list(FILTER glue_sources EXCLUDE REGEX "/gpu_build.cc$")
foreach(source ${glue_sources})
  string(REGEX REPLACE ".*/([^/]+)/([^/]+)/[^/]+$" "\\1_\\2" batch ${source})
  set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${batch})
endforeach()

# Each op family is compiled once for each instruction set. See kernels/core/target.h.
file(GLOB families CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/kernels/core/ragged
     kernels/core/ragged/*.h)
list(TRANSFORM families REPLACE "\\.h$" "")
foreach(family ${families})
  foreach(target baseline avx2 avx512)
    add_library(${family}_${target} OBJECT kernels/core/unit.cc)
    target_include_directories(${family}_${target} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_options(${family}_${target} PRIVATE -Wall -DRX_FAMILY=${family} -DRX_TARGET=${target})
    target_link_libraries(_ops PRIVATE ${family}_${target})
  endforeach()
endforeach()
set_property(SOURCE pip_package/stamp.cc
             PROPERTY COMPILE_DEFINITIONS RAGGED_EXT_TENSORFLOW=${tensorflow_version})
target_include_directories(_ops SYSTEM PRIVATE ${tensorflow_include})
target_compile_definitions(_ops PRIVATE ${tensorflow_defines} NDEBUG)
target_compile_options(_ops PRIVATE -O2)

if(nvcc)
  message(STATUS "GPU kernels: ${nvcc}")
  function(add_gpu_object name source)
    add_custom_command(
      OUTPUT ${name}_gpu.o DEPFILE ${name}_gpu.d VERBATIM
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${nvcc} ${nvcc_flags} ${ARGN} -I${PROJECT_SOURCE_DIR}
              -DRX_TARGET=gpu -MD -MF ${name}_gpu.d
              -x cu -c ${PROJECT_SOURCE_DIR}/kernels/core/${source} -o ${name}_gpu.o)
    target_sources(_ops PRIVATE ${name}_gpu.o)
  endfunction()
  add_gpu_object(cub cuda/cub.cu)
  foreach(family ${families})
    add_gpu_object(${family} unit.cc -DRX_FAMILY=${family} $ENV{RAGGED_EXT_KERNEL_FLAGS})
  endforeach()
  set_property(SOURCE kernels/support/gpu_build.cc PROPERTY COMPILE_DEFINITIONS RAGGED_EXT_CUDA)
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
