if has_tools
  options_lib = static_library(
    'options',
    'cli/options.cpp',
    dependencies: [tabula_sqlite_dep, tabula_remote_dep, fmt_dep, cli11_dep],
  )
  program_deps = [tabula_sqlite_dep, tabula_remote_dep, fmt_dep, cli11_dep, declare_dependency(link_with: options_lib)]
  library_path = '$ORIGIN/..' / get_option('libdir')

  tabula_exe = executable(
    'tabula',
    files(
      'cli/attach.cpp',
      'cli/desync.cpp',
      'cli/diff.cpp',
      'cli/gen.cpp',
      'cli/inputs.cpp',
      'cli/inspect.cpp',
      'cli/main.cpp',
      'cli/prompt.cpp',
      'cli/sql.cpp',
    ),
    cpp_args: '-DTABULA_VERSION="@0@"'.format(meson.project_version()),
    dependencies: [program_deps, libedit_dep, http_client_dep, json_dep],
    override_options: in_unity,
    install: true,
    install_rpath: library_path,
  )
  meson.override_find_program('tabula', tabula_exe)
else
  # The games are built for the tests alone, with headers from the programs of another build.
  tabula_exe = find_program(get_option('native_tools') / 'tabula', native: true)
endif

game_schemas = []
foreach game, more : {'blocks': [], 'turrets': [], 'vehicles': ['--declared', 'transform,pose']}
  game_schemas += custom_target(
    game + '_schema',
    input: '../schema' / game + '.sql',
    output: game + '_schema.hpp',
    command: [tabula_exe, 'gen', '@INPUT@', '--output', '@OUTPUT@', '--namespace', 'demo::' + game, more],
  )
endforeach

# The colony has a script, and is left out where there is no Lua.
colony = declare_dependency()
if lua_dep.found()
  colony_script = configure_file(
    input: embed_template,
    output: 'colony_mood_lua.hpp',
    configuration: {
      'NAME': 'colony_mood_lua',
      'SOURCE': 'tools/demos/colony_mood.lua',
      'TEXT': fs.read('demos/colony_mood.lua').replace('\n', next_literal),
    },
  )
  colony = declare_dependency(
    sources: [files('demos/colony.cpp', 'demos/colony_map.cpp', 'demos/colony_streamer.cpp', 'demos/lua_script.cpp'), colony_script],
    compile_args: '-DTABULA_DEMO_HAS_LUA',
    dependencies: lua_dep,
  )
endif

games_lib = static_library(
  'games',
  files(
    'demos/asteroids.cpp',
    'demos/blocks.cpp',
    'demos/blocks_screen.cpp',
    'demos/games.cpp',
    'demos/recorders.cpp',
    'demos/rollback.cpp',
    'demos/sprites.cpp',
    'demos/terminal.cpp',
    'demos/turrets.cpp',
    'demos/vehicles.cpp',
  ),
  game_schemas,
  cpp_args: exact_floats,
  dependencies: [tabula_sqlite_dep, fmt_dep, glm_dep, colony],
  override_options: in_unity,
)
if not has_tools
  subdir_done()
endif

demo_exe = executable(
  'tabula-demo',
  ['demos/main.cpp', has_window ? 'demos/window.cpp' : 'demos/no_window.cpp'],
  link_with: games_lib,
  dependencies: [program_deps, has_window ? [imgui_dep, sdl_dep] : []],
  install: true,
  install_rpath: library_path,
)

if get_option('entt') != ''
  subdir('bench')
endif
