# EnTT's asserts are off, as in a shipped game.
bench_deps = [
  tabula_sqlite_dep,
  fmt_dep,
  declare_dependency(compile_args: ['-isystem', get_option('entt'), '-DNDEBUG']),
]

debug_scan = static_library('debug_scan', 'debug_scan.cpp', dependencies: bench_deps, override_options: ['optimization=0'])

executable(
  'tabula-bench',
  files(
    'changes.cpp',
    'distances.cpp',
    'files.cpp',
    'harness.cpp',
    'main.cpp',
    'peer.cpp',
    'relations.cpp',
    'remote.cpp',
    'rows.cpp',
    'scans.cpp',
    'small_world.cpp',
    'sql.cpp',
    'sqlite_peer.cpp',
    'time.cpp',
  ),
  link_with: [debug_scan, games_lib],
  dependencies: [bench_deps, cli11_dep, sqlite_dep, tabula_remote_dep, httplib_dep],
  override_options: file_by_file,
)
