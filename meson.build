project(
  'tabula',
  'cpp',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=c++20',
    'warning_level=3',
    'optimization=2',
    'debug=false',
    'default_library=static',
    'pkgconfig.relocatable=true',
  ],
)

fs = import('fs')
cpp = meson.get_compiler('cpp')
add_project_arguments(cpp.get_supported_arguments('-Wshadow', '-Wconversion'), language: 'cpp')

# The libraries build five times sooner this way.
in_unity = ['unity=on', 'unity_size=13']
wants_tools = get_option('tools').disable_auto_if(meson.is_subproject())
wants_tests = get_option('tests').disable_auto_if(meson.is_subproject())

fmt_dep = dependency('fmt', include_type: 'system')
sqlite_dep = dependency('sqlite3', version: '>=3.37', required: get_option('sqlite'), include_type: 'system')
boost_dep = dependency('boost', version: '>=1.74', required: get_option('remote'), include_type: 'system')
json_dep = dependency('nlohmann_json', required: get_option('remote'), include_type: 'system')
has_remote = boost_dep.found() and json_dep.found()
http_dep = [boost_dep, dependency('threads')]

subdir('schema')
if has_remote
  subdir('tools/inspector')
  subdir('tools/http_client')
endif
subdir('src')
subdir('package')

wants_tools = wants_tools.require(sqlite_dep.found() and has_remote, error_message: 'the tools need all three libraries')
cli11_dep = dependency('CLI11', required: wants_tools, include_type: 'system')
libedit_dep = dependency('libedit', required: wants_tools, include_type: 'system')
glm_dep = dependency('glm', required: wants_tools, include_type: 'system')
has_tools = cli11_dep.found() and libedit_dep.found() and glm_dep.found()
if has_tools
  subdir('tools')
endif

# Debian's doctest has no pkg-config file, and it is only a header.
wants_tests = wants_tests.require(sqlite_dep.found())
if not wants_tests.disabled() and cpp.has_header('doctest/doctest.h', dependencies: fmt_dep, required: wants_tests)
  subdir('tests')
endif
