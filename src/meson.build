public_headers = include_directories('../include')
private_headers = include_directories('.')

# CMakeLists.txt and package/amalgamate.py read this list too.
core_sources = []
sqlite_sources = []
remote_sources = []
foreach source : fs.read('sources.txt').split()
  if source.split('/')[0] in ['sqlite', 'save', 'import', 'record']
    sqlite_sources += source
  elif source.startswith('remote/')
    remote_sources += source
  else
    core_sources += source
  endif
endforeach

library_flags = exact_floats + public_flags
library_flags += get_option('default_library') == 'static' ? [] : ['-DTABULA_BUILDING_SHARED']
library_options = {
  'gnu_symbol_visibility': 'hidden',
  'install': true,
  'install_rpath': '$ORIGIN',
  # Much is inlined into the game, so a shared library fits only the headers of its own release.
  'soversion': meson.project_version(),
}

tabula_lib = library(
  'tabula',
  core_sources,
  cpp_args: library_flags,
  include_directories: [public_headers, private_headers],
  dependencies: [fmt_dep, threads_dep],
  override_options: in_unity,
  kwargs: library_options,
)
tabula_dep = declare_dependency(link_with: tabula_lib, include_directories: public_headers, compile_args: public_flags)

if has_sqlite
  tabula_sqlite_lib = library(
    'tabula-sqlite',
    sqlite_sources,
    cpp_args: library_flags,
    include_directories: [private_headers, schema_headers],
    dependencies: [tabula_dep, fmt_dep, sqlite_dep, threads_dep],
    override_options: in_unity,
    kwargs: library_options,
  )
  tabula_sqlite_dep = declare_dependency(link_with: tabula_sqlite_lib, dependencies: tabula_dep)
endif

if has_remote
  tabula_remote_lib = library(
    'tabula-remote',
    remote_sources,
    # Boost.Asio reports some failures only by exceptions. None leaves the library, so the game needs none.
    cpp_args: [library_flags, is_msvc ? '/EHsc' : ['-fexceptions', '-Wno-overlength-strings']],
    include_directories: [private_headers, inspector_headers],
    dependencies: [tabula_dep, fmt_dep, http_dep, json_dep],
    override_options: in_unity,
    kwargs: library_options,
  )
  tabula_remote_dep = declare_dependency(link_with: tabula_remote_lib, dependencies: tabula_dep)
endif
