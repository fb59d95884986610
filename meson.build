project(
  'tabula',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=c++20',
    'warning_level=3',
    'optimization=2',
    'debug=false',
    'default_library=static',
    # The libraries build five times sooner this way.
    'unity=on',
    'unity_size=13',
  ],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
add_project_arguments(cpp.get_supported_arguments('-Wshadow', '-Wconversion'), language: 'cpp')

fmt_dep = dependency('fmt', include_type: 'system')
sqlite_dep = dependency('sqlite3', required: get_option('sqlite'), include_type: 'system')

# src/remote/listener.cpp builds on parts of the library that change from version to version.
httplib_dep = dependency('cpp-httplib', version: ['>=0.11', '<0.12'], required: get_option('remote'), include_type: 'system')
json_dep = dependency('nlohmann_json', required: get_option('remote'), include_type: 'system')
has_remote = httplib_dep.found() and json_dep.found()

subdir('schema')
if has_remote
  subdir('tools/inspector')
endif
subdir('src')
install_subdir('include/tabula', install_dir: get_option('includedir'))

# For programs, whose source files have private names in common.
file_by_file = ['unity=off']

subdir('tests/fuzz')

cli11_dep = dependency('CLI11', required: get_option('tools'), include_type: 'system')
libedit_dep = dependency('libedit', required: get_option('tools'), include_type: 'system')
if sqlite_dep.found() and has_remote and cli11_dep.found() and libedit_dep.found()
  subdir('tools')
  doctest_dep = dependency('doctest', required: get_option('tests'), include_type: 'system')
  if doctest_dep.found()
    subdir('tests')
  endif
endif
