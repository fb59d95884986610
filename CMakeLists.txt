# The three libraries, for a game that takes Tabula through FetchContent or add_subdirectory.
# The programs, the tests and installing are left to Meson. docs/installing.md describes the options.
cmake_minimum_required(VERSION 3.21...3.25)

file(STRINGS meson.build version REGEX "^  version:")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(tabula VERSION ${version} LANGUAGES CXX)

option(TABULA_SQLITE "Define tabula::sqlite" ON)
set(TABULA_REMOTE AUTO CACHE STRING "Define tabula::remote: ON, OFF, or AUTO to do so if nothing need be fetched")

# Each operation on floats rounds once, to the width of its type, so that every processor gives the same bits.
if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  set(exact_floats /fp:precise)
elseif(MSVC)
  set(exact_floats /fp:precise /clang:-ffp-contract=off)
else()
  set(exact_floats -fno-fast-math -ffp-contract=off)
  include(CheckCXXSymbolExists)
  check_cxx_symbol_exists(__i386__ "" TABULA_IS_I386)
  if(TABULA_IS_I386)
    list(APPEND exact_floats -msse2 -mfpmath=sse)
  endif()
endif()

include(package/dependencies.cmake)

# Reads a file that the build is made from, and configures again when it changes.
function(tabula_read file variable)
  file(READ ${file} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# Writes NAME.hpp, with the text as a constant. MSVC limits the length of a string literal, so each line is one.
function(tabula_embed NAME SOURCE text)
  string(REPLACE "\n" "\n)embedded\" R\"embedded(" TEXT "${text}")
  configure_file(schema/embed.hpp.in ${NAME}.hpp @ONLY)
endfunction()

if(NOT DEFINED CMAKE_UNITY_BUILD_BATCH_SIZE)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 13)
endif()

# Defines tabula::ALIAS, which is compiled only if the game links it.
function(tabula_library target alias sources)
  list(TRANSFORM sources PREPEND src/)
  add_library(${target} EXCLUDE_FROM_ALL ${sources})
  add_library(tabula::${alias} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden
    DEFINE_SYMBOL TABULA_BUILDING_SHARED
    POSITION_INDEPENDENT_CODE ON
    SOVERSION ${PROJECT_VERSION}
    UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE ${CMAKE_UNITY_BUILD_BATCH_SIZE}
    COMPILE_WARNING_AS_ERROR OFF)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} SYSTEM INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_include_directories(${target} BEFORE PRIVATE src include ${PROJECT_BINARY_DIR})
  target_link_libraries(${target} PRIVATE ${fmt_target} ${threads_target})
  # The game's own choice of warnings is not for this code.
  target_compile_options(${target} PRIVATE ${exact_floats} "$<IF:$<BOOL:${MSVC}>,/utf-8;/bigobj;/WX-,-w>")
  target_compile_options(${target} PUBLIC $<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/Zc:preprocessor>)
endfunction()

tabula_read(src/sources.txt sources)
string(REGEX MATCHALL "[^\n]+" core_sources "${sources}")
string(REGEX MATCHALL "(sqlite|save|import|record)/[^\n]+" sqlite_sources "${sources}")
string(REGEX MATCHALL "remote/[^\n]+" remote_sources "${sources}")
list(REMOVE_ITEM core_sources ${sqlite_sources} ${remote_sources})

tabula_library(tabula tabula "${core_sources}")

if(TABULA_SQLITE)
  tabula_read(schema/save_format.sql save_format)
  tabula_embed(save_format_sql schema/save_format.sql "${save_format}")
  tabula_library(tabula-sqlite sqlite "${sqlite_sources}")
  target_link_libraries(tabula-sqlite PUBLIC tabula PRIVATE ${sqlite_target})
endif()

if(boost_target AND json_target)
  tabula_read(tools/inspector/scripts.txt script_names)
  string(REGEX MATCHALL "[^\n]+" script_names "${script_names}")
  set(script "")
  foreach(name IN LISTS script_names)
    tabula_read(tools/inspector/${name} part)
    string(APPEND script "${part}")
  endforeach()
  tabula_read(tools/inspector/style.css style)
  tabula_read(tools/inspector/page.html page)
  string(REPLACE "/* style */" "${style}" page "${page}")
  string(REPLACE "/* script */" "${script}" page "${page}")
  tabula_embed(inspector_page tools/inspector "${page}")

  tabula_library(tabula-remote remote "${remote_sources}")
  target_link_libraries(tabula-remote PUBLIC tabula PRIVATE ${boost_target} ${json_target} "$<$<BOOL:${WIN32}>:ws2_32;mswsock>")
  # Boost.Asio reports some failures only by exceptions. None leaves the library, so the game needs none.
  target_compile_options(tabula-remote PRIVATE $<IF:$<BOOL:${MSVC}>,/EHsc,-fexceptions>)
  # Boost 1.74 would use std::result_of, which C++20 has removed.
  target_compile_definitions(tabula-remote PRIVATE BOOST_ASIO_HAS_STD_INVOKE_RESULT)
endif()
