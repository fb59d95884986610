options_lib = static_library('options', 'cli/options.cpp', dependencies: [tabula_sqlite_dep, tabula_remote_dep, fmt_dep, cli11_dep])
program_deps = [tabula_sqlite_dep, tabula_remote_dep, fmt_dep, cli11_dep, declare_dependency(link_with: options_lib)]

tabula_exe = executable(
  'tabula',
  files('cli/attach.cpp', 'cli/cpp_header.cpp', 'cli/diff.cpp', 'cli/gen.cpp', 'cli/inputs.cpp', 'cli/inspect.cpp', 'cli/main.cpp', 'cli/prompt.cpp', 'cli/sql.cpp'),
  include_directories: private_headers,
  dependencies: [program_deps, libedit_dep, httplib_dep, json_dep],
  install: true,
)

# Fused multiply-adds would make the checksums differ between processors.
exact_floats = cpp.get_supported_arguments('-ffp-contract=off')
games_lib = static_library('games', 'demos/asteroids.cpp', 'demos/rollback.cpp', 'demos/sprites.cpp', cpp_args: exact_floats, dependencies: [tabula_dep, fmt_dep])
demo_exe = executable('tabula-demo', 'demos/main.cpp', link_with: games_lib, dependencies: program_deps, install: true)

if get_option('entt') != ''
  subdir('bench')
endif
