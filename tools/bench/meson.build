# EnTT's asserts are off, as in a shipped game.
bench_deps = [
  tabula_sqlite_dep,
  fmt_dep,
  declare_dependency(compile_args: ['-isystem', get_option('entt'), '-DNDEBUG']),
]

debug_scan = static_library('debug_scan', 'debug_scan.cpp', dependencies: bench_deps, override_options: ['optimization=0'], build_by_default: false)

executable(
  'tabula-bench',
  files(
    'allocations.cpp',
    'changes.cpp',
    'compile.cpp',
    'compile_entt.cpp',
    'compile_tabula.cpp',
    'distances.cpp',
    'files.cpp',
    'game_loops.cpp',
    'game_relations.cpp',
    'game_rows.cpp',
    'game_space.cpp',
    'harness.cpp',
    'lived_in.cpp',
    'main.cpp',
    'members.cpp',
    'parts.cpp',
    'peer.cpp',
    'recording.cpp',
    'relations.cpp',
    'remote.cpp',
    'rows.cpp',
    'rules.cpp',
    'scans.cpp',
    'small_world.cpp',
    'sql.cpp',
    'sqlite_peer.cpp',
    'time.cpp',
  ),
  link_with: [debug_scan, games_lib],
  dependencies: [bench_deps, cli11_dep, sqlite_dep, tabula_remote_dep, http_client_dep],
  cpp_args: '-DCOMPILE_COMMAND="cd \'@0@\' && @1@ -std=c++20 -O2 -DNDEBUG -I../../include -isystem \'@2@\' -c -o /dev/null "'.format(
    meson.current_source_dir(),
    ' '.join(cpp.cmd_array()),
    get_option('entt'),
  ),
  override_options: ['unity=off'],
  build_by_default: false,
)
