# How other builds find the libraries: as a subproject, through pkg-config, or through CMake.
install_subdir('../include/tabula', install_dir: get_option('includedir'))

pkgconfig = import('pkgconfig')
pkgconfig.generate(tabula_lib, description: 'An embedded relational database for game state', extra_cflags: public_flags)
meson.override_dependency('tabula', tabula_dep)
if has_sqlite
  pkgconfig.generate(tabula_sqlite_lib, description: 'Saves and imports for Tabula', requires: tabula_lib)
  meson.override_dependency('tabula-sqlite', tabula_sqlite_dep)
endif
if has_remote
  # Given the library itself, Meson would pass on Boost and nlohmann/json, which a game does not need.
  pkgconfig.generate(
    name: 'tabula-remote',
    description: 'The remote console and inspector for Tabula',
    libraries: ['-L${libdir}', '-ltabula-remote', sockets],
    requires: tabula_lib,
  )
  meson.override_dependency('tabula-remote', tabula_remote_dep)
endif

cmake_dir = get_option('libdir') / 'cmake/tabula'
up_to_prefix = []
foreach folder : cmake_dir.split('/')
  up_to_prefix += '..'
endforeach
foreach name : ['tabula-config.cmake', 'tabula-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'VERSION': meson.project_version(),
      'INCLUDE': '/'.join(up_to_prefix) / get_option('includedir'),
      'LIBRARY_KIND': get_option('default_library'),
    },
    install_dir: cmake_dir,
  )
endforeach

if not meson.is_subproject()
  meson.add_dist_script('amalgamate.py')
endif
