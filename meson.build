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
is_msvc = cpp.get_argument_syntax() == 'msvc'
is_web = host_machine.system() == 'emscripten'

if is_msvc
  add_project_arguments('/utf-8', '/bigobj', language: 'cpp')
else
  add_project_arguments('-Wshadow', '-Wconversion', language: 'cpp')
endif

# Each operation on floats rounds once, to the width of its type, so that every processor gives the same bits.
if cpp.get_id() == 'msvc'
  exact_floats = ['/fp:precise']
elif is_msvc
  exact_floats = ['/fp:precise', '/clang:-ffp-contract=off']
else
  exact_floats = ['-fno-fast-math', '-ffp-contract=off']
  exact_floats += host_machine.cpu_family() == 'x86' ? ['-msse2', '-mfpmath=sse'] : []
endif

# What the public headers need of any program that includes them.
public_flags = cpp.get_id() == 'msvc' ? ['/Zc:preprocessor'] : []

# The libraries build five times sooner this way. With few cores, a larger unity_size is quicker still.
unity_size = get_option('unity_size') > 13 ? get_option('unity_size') : 13
in_unity = ['unity=on', f'unity_size=@unity_size@']

# A dependency that the system lacks may come from a wrap of the game that builds Tabula as its subproject.
or_wrap = {'allow_fallback': true, 'include_type': 'system'}
fmt_dep = dependency('fmt', version: '>=9', kwargs: or_wrap)
# A web game has threads only if it asks for them itself, with -pthread.
threads_dep = is_web ? [] : dependency('threads')

sqlite_dep = dependency('sqlite3', version: '>=3.37', required: get_option('sqlite'), kwargs: or_wrap)
has_sqlite = sqlite_dep.found()

wants_remote = get_option('remote').require(not is_web, error_message: 'a web page cannot listen on a port')
# Newer Mesons overlook a Boost that is only headers, so a header decides. This one came with Boost 1.74.
boost_dep = dependency('boost', version: '>=1.74', required: false, include_type: 'system')
has_boost = cpp.has_header('boost/asio/any_io_executor.hpp', dependencies: boost_dep, required: wants_remote)
json_dep = dependency('nlohmann_json', required: wants_remote, kwargs: or_wrap)
has_remote = has_boost and json_dep.found()

subdir('schema')
if has_remote
  sockets = host_machine.system() == 'windows' ? [cpp.find_library('ws2_32'), cpp.find_library('mswsock')] : []
  # Boost 1.74 would use std::result_of, which C++20 has removed.
  http_dep = [boost_dep, threads_dep, sockets, declare_dependency(compile_args: '-DBOOST_ASIO_HAS_STD_INVOKE_RESULT')]
  subdir('tools/inspector')
  subdir('tools/http_client')
endif
subdir('src')
subdir('package')

has_posix = host_machine.system() != 'windows' and not is_web
wants_tools = get_option('tools').disable_auto_if(meson.is_subproject())
wants_tools = wants_tools.require(has_posix, error_message: 'the programs need a POSIX system')
wants_tools = wants_tools.require(has_sqlite and has_remote, error_message: 'the programs need all three libraries')
cli11_dep = dependency('CLI11', required: wants_tools, include_type: 'system')
libedit_dep = dependency('libedit', required: wants_tools, include_type: 'system')
glm_dep = dependency('glm', required: get_option('native_tools') != '' ? true : wants_tools, include_type: 'system')
lua_dep = dependency('lua5.4', 'lua-5.4', 'lua', version: ['>=5.4', '<5.5'], required: false, include_type: 'system')
imgui_dep = dependency('imgui', required: false, include_type: 'system', modules: 'imgui::imgui')
sdl_dep = dependency('sdl2', version: '>=2.0.20', method: 'pkg-config', required: false, include_type: 'system')
has_window = imgui_dep.found() and sdl_dep.found()
has_tools = cli11_dep.found() and libedit_dep.found() and glm_dep.found()
has_games = has_tools or get_option('native_tools') != ''
if has_games
  subdir('tools')
endif

# Debian's doctest has no pkg-config file, and it is only a header.
wants_tests = get_option('tests').disable_auto_if(meson.is_subproject())
wants_tests = wants_tests.require(has_sqlite, error_message: 'the tests need tabula-sqlite')
has_tests = not wants_tests.disabled() and cpp.has_header('doctest/doctest.h', dependencies: fmt_dep, required: wants_tests)
if has_tests
  subdir('tests')
endif

subdir('package/summary')
