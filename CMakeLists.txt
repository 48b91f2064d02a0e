cmake_minimum_required(VERSION 3.25)
project(ibsmd VERSION 0.2.0 DESCRIPTION "InfiniBand subnet manager" LANGUAGES CXX)

option(BUILD_TESTING "Build the tests and benchmarks" ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# Most of the build time goes on the same templates in every file, so a module's files are compiled
# together. File-local names must therefore be unique within a module.
option(CMAKE_UNITY_BUILD "Compile the sources of a module together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
# GCC 12 wrongly raises the first for lambdas in coroutines, and the second when it optimises "text" + string.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage;-Wno-restrict>")
# An under-linked program would bind the oldest version of each libibumad symbol.
add_link_options(LINKER:--no-undefined)

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ibumad REQUIRED IMPORTED_TARGET libibumad)

# add_module(NAME FOLDERS folder... LINKS library...)
# A library of every source in FOLDERS. Its include path holds links to those folders alone, so an
# include that runs against the layering does not compile.
function(add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "FOLDERS;LINKS")
  set(include_root ${PROJECT_BINARY_DIR}/include/${name})
  add_library(${name} STATIC)
  foreach(folder IN LISTS module_FOLDERS)
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "(main|_test)\\.cpp$")
    target_sources(${name} PRIVATE ${sources})
    cmake_path(GET folder PARENT_PATH parent)
    if(NOT parent IN_LIST module_FOLDERS)
      file(MAKE_DIRECTORY ${include_root}/${parent})
      file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${include_root}/${folder} SYMBOLIC)
    endif()
  endforeach()
  target_include_directories(${name} PUBLIC ${include_root})
  target_link_libraries(${name} PUBLIC ${module_LINKS})
endfunction()

add_subdirectory(vendor)
add_subdirectory(config)
add_subdirectory(sm)
add_subdirectory(sa)
add_subdirectory(daemon)
add_subdirectory(osmtest)
add_subdirectory(packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
