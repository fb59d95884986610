# Chooses a target for each dependency: the game's own, or else the system's, or else one that is fetched.
# Sets fmt_target, threads_target, sqlite_target, boost_target and json_target.
include(FetchContent)

# Sets VARIABLE to the first of the names that is a library, unless it has one already.
# A game may have another kind of target by such a name, as for a command that formats its code.
function(tabula_first_target variable)
  foreach(name IN LISTS ARGN)
    if(NOT ${variable} AND TARGET ${name})
      get_target_property(type ${name} TYPE)
      if(type MATCHES "_LIBRARY$")
        set(${variable} ${name} PARENT_SCOPE)
        return()
      endif()
    endif()
  endforeach()
endfunction()

# Unpacks the archive at TABULA_<NAME>_URL, and sets `fetched` to its folder. The hash is for the usual address alone.
function(tabula_fetch name usual_url hash)
  string(TOUPPER "TABULA_${name}_URL" variable)
  set(source URL ${usual_url} URL_HASH SHA256=${hash})
  if(${variable})
    set(source URL "${${variable}}")
  endif()
  list(GET source 1 url)
  message(STATUS "Tabula found no ${name}, so it fetches ${url} (set ${variable} for another address)")
  # The archive's own build is not run, so it adds no target that the game might define later.
  FetchContent_Declare(tabula_${name} ${source} SOURCE_SUBDIR no-build)
  FetchContent_MakeAvailable(tabula_${name})
  set(fetched "${tabula_${name}_SOURCE_DIR}" PARENT_SCOPE)
endfunction()

# Sets NAME_target to a target for a folder of headers, and for the macros that follow it. An engine that
# installs and exports Tabula's libraries need not export this one.
function(tabula_headers name folder)
  add_library(tabula::detail_${name} INTERFACE IMPORTED)
  target_include_directories(tabula::detail_${name} INTERFACE "${folder}")
  target_compile_definitions(tabula::detail_${name} INTERFACE ${ARGN})
  set(${name}_target $<BUILD_INTERFACE:tabula::detail_${name}> PARENT_SCOPE)
endfunction()

# The game may have variables of these names.
foreach(name IN ITEMS fmt threads sqlite boost json)
  set(${name}_target "")
endforeach()

# A web game has threads only if it asks for them itself, with -pthread.
if(NOT EMSCRIPTEN)
  find_package(Threads REQUIRED)
  set(threads_target Threads::Threads)
endif()

set(fmt_names fmt::fmt fmt::fmt-header-only fmt)
tabula_first_target(fmt_target ${fmt_names})
if(NOT fmt_target)
  find_package(fmt 9 QUIET)
  tabula_first_target(fmt_target ${fmt_names})
endif()
if(NOT fmt_target)
  tabula_fetch(fmt https://github.com/fmtlib/fmt/archive/12.1.0.tar.gz
    ea7de4299689e12b6dddd392f9896f08fb0777ac7168897a244a6d6085043fea)
  tabula_headers(fmt "${fetched}/include" FMT_HEADER_ONLY)
endif()

set(sqlite_names SQLite3::SQLite3 SQLite::SQLite3 unofficial::sqlite3::sqlite3 sqlite3)
tabula_first_target(sqlite_target ${sqlite_names})
if(TABULA_SQLITE AND NOT sqlite_target)
  find_package(SQLite3 3.37 QUIET)
  tabula_first_target(sqlite_target ${sqlite_names})
endif()
if(TABULA_SQLITE AND NOT sqlite_target)
  tabula_fetch(sqlite https://www.sqlite.org/2025/sqlite-amalgamation-3500400.zip
    1d3049dd0f830a025a53105fc79fd2ab9431aea99e137809d064d8ee8356b032)
  enable_language(C)
  set(sqlite_target tabula-fetched-sqlite)
  add_library(${sqlite_target} STATIC EXCLUDE_FROM_ALL "${fetched}/sqlite3.c")
  set_target_properties(${sqlite_target} PROPERTIES
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON COMPILE_WARNING_AS_ERROR OFF)
  target_include_directories(${sqlite_target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${fetched}>")
  target_compile_definitions(${sqlite_target} PRIVATE SQLITE_OMIT_LOAD_EXTENSION)
  target_compile_options(${sqlite_target} PRIVATE ${exact_floats} -w)
  target_link_libraries(${sqlite_target} PRIVATE ${threads_target})
endif()

if(NOT TABULA_REMOTE OR EMSCRIPTEN)
  return()
endif()

tabula_first_target(boost_target Boost::beast Boost::headers)
if(NOT boost_target)
  # This header came with Boost 1.74, the oldest that will do.
  find_path(TABULA_BOOST_INCLUDE_DIR boost/asio/any_io_executor.hpp)
  if(TABULA_BOOST_INCLUDE_DIR)
    tabula_headers(boost "${TABULA_BOOST_INCLUDE_DIR}")
  endif()
endif()
tabula_first_target(json_target nlohmann_json::nlohmann_json)
if(NOT json_target)
  find_package(nlohmann_json 3.11 QUIET)
  tabula_first_target(json_target nlohmann_json::nlohmann_json)
endif()

# Boost is a large download, for a library that the game may not link.
if(TABULA_REMOTE STREQUAL "AUTO" AND NOT (boost_target AND json_target))
  message(STATUS "tabula::remote is left out: it needs Boost's headers and nlohmann/json. TABULA_REMOTE=ON fetches them.")
  return()
endif()
if(NOT boost_target)
  tabula_fetch(boost https://archives.boost.io/release/1.86.0/source/boost_1_86_0.tar.bz2
    1bed88e40401b2cb7a1f76d4bab499e352fa4d0c5f31c0dbae64e24d34d7513b)
  tabula_headers(boost "${fetched}")
endif()
if(NOT json_target)
  tabula_fetch(json https://github.com/nlohmann/json/releases/download/v3.11.3/json.tar.xz
    d6c65aca6b1ed68e7a182f4757257b107ae403032760ed6ef121c9d55e81757d)
  tabula_headers(json "${fetched}/include")
endif()
