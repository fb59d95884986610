test_deps = [tabula_sqlite_dep, fmt_dep, sqlite_dep, threads_dep]
if get_option('b_sanitize') != 'none'
  test_deps += declare_dependency(compile_args: '-DTABULA_SANITIZED')
endif

# The libraries and the tests of loops are optimised. The other tests are not, which halves the time to build them.
quickly = get_option('fuzz') ? [] : ['optimization=0']

support = static_library('support', 'main.cpp', 'support.cpp', dependencies: test_deps, override_options: quickly + ['unity=off'])
test_deps += declare_dependency(link_whole: support)

plugin = build_target(
  'plugin',
  'world/plugin.cpp',
  target_type: is_web ? 'static_library' : 'shared_library',
  gnu_symbol_visibility: 'hidden',
  link_args: cpp.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
  dependencies: tabula_dep,
)

# It declares a private type with the name of another file's, so the two must not be compiled as one.
other_secret = static_library('other_secret', 'world/other_secret.cpp', dependencies: tabula_dep)

generated_tests = []
if has_games
  generated_tests = files('sql/gen_test.cpp')
  generated_tests += custom_target(
    'armoury',
    input: 'sql/armoury.sql',
    output: 'armoury.hpp',
    command: [tabula_exe, 'gen', '@INPUT@', '--output', '@OUTPUT@', '--namespace', 'armoury'],
  )
endif

unit_tests = executable(
  'unit-tests',
  files(
    'exec/explain_test.cpp',
    'exec/holes_test.cpp',
    'exec/join_order_test.cpp',
    'exec/kept_results_test.cpp',
    'exec/members_test.cpp',
    'exec/views_as_sql_test.cpp',
    'index/distance_test.cpp',
    'index/nearest_test.cpp',
    'index/paths_test.cpp',
    'index/upkeep_test.cpp',
    'index/views_model_test.cpp',
    'members/containers_test.cpp',
    'members/declaring_test.cpp',
    'members/keys_test.cpp',
    'members/reshaping_test.cpp',
    'members/round_trip_test.cpp',
    'members/versions_test.cpp',
    'oracle.cpp',
    'record/asking_test.cpp',
    'schedule/schedule_test.cpp',
    'sql/change_test.cpp',
    'sql/console_backend_test.cpp',
    'sql/generator.cpp',
    'sql/generator_studies.cpp',
    'sql/json_test.cpp',
    'sql/mixing_test.cpp',
    'sql/platform_test.cpp',
    'sql/references_test.cpp',
    'sql/scripts_test.cpp',
    'sql/select_test.cpp',
    'sqlite/content_test.cpp',
    'sqlite/guest_test.cpp',
    'sqlite/import_test.cpp',
    'sqlite/limits_test.cpp',
    'sqlite/patch_test.cpp',
    'sqlite/save_test.cpp',
    'storage/keys_test.cpp',
    'storage/rows_test.cpp',
    'world/batches_test.cpp',
    'world/catalog_test.cpp',
    'world/changes_test.cpp',
    'world/commands_test.cpp',
    'world/constraints_test.cpp',
    'world/delta_test.cpp',
    'world/edit_test.cpp',
    'world/handles_test.cpp',
    'world/harmless_test.cpp',
    'world/hooks_test.cpp',
    'world/local_test.cpp',
    'world/part_test.cpp',
    'world/prefab_test.cpp',
    'world/snapshot_test.cpp',
    'world/transient_test.cpp',
  ),
  generated_tests,
  cpp_args: '-DTABULA_FIXTURES="@0@"'.format(meson.current_source_dir() / 'fixtures'),
  link_with: [plugin, other_secret],
  dependencies: test_deps,
  override_options: quickly,
)

# Unoptimised, some tests have more views and rows of their own than a web game's usual stack holds.
roomy_tests = not is_web ? unit_tests : executable(
  'roomy-tests',
  objects: unit_tests.extract_all_objects(recursive: false),
  link_args: '-sSTACK_SIZE=512KB',
  link_with: [plugin, other_secret],
  dependencies: test_deps,
)
foreach suite : ['storage', 'index', 'world', 'members', 'exec', 'sql', 'schedule', 'sqlite', 'record']
  test(suite, suite in ['members', 'exec'] ? roomy_tests : unit_tests, args: ['--test-suite=' + suite], timeout: 600)
endforeach

test('limits', unit_tests, args: ['--test-suite=limits'], suite: 'endurance', timeout: 600)
test('soak', executable('soak-test', 'soak_test.cpp', dependencies: test_deps), suite: 'endurance', timeout: 600)

# A program of its own, so that the build for ThreadSanitizer is small.
thread_tests = executable(
  'thread-tests',
  ['record/recorder_test.cpp', 'schedule/events_test.cpp', 'schedule/threads_test.cpp', 'sqlite/background_test.cpp', has_remote ? ['remote/connections_test.cpp', 'remote/server_test.cpp'] : []],
  dependencies: [test_deps, has_remote ? [tabula_remote_dep, http_client_dep] : []],
  override_options: quickly,
)
test('threads', thread_tests, suite: 'threads', timeout: 300)

mixed_model = static_library(
  'mixed_model',
  files('model/naive_log.cpp', 'model/naive_world.cpp', 'model/part_steps.cpp', 'model/row_steps.cpp', 'model/stepper.cpp', 'model/time_steps.cpp', 'model/trial.cpp'),
  dependencies: [tabula_sqlite_dep, fmt_dep],
  override_options: quickly,
)
model_tests = executable('model-tests', 'model/mixed_test.cpp', link_with: mixed_model, dependencies: test_deps)
test('model', model_tests, suite: 'threads', timeout: 600)

# A loop is compiled into the game, so g++ optimises these tests even where the libraries are built for debugging.
loop_sources = ['exec/query_test.cpp', 'exec/rounding_test.cpp', 'exec/view_test.cpp', 'world/everyday_test.cpp', 'world/model_test.cpp']
loop_options = ['unity=off'] + (cpp.get_id() == 'gcc' ? ['optimization=2'] : [])
loop_tests = executable('loop-tests', loop_sources, dependencies: test_deps, override_options: loop_options)
test('loops', loop_tests, suite: 'loops', timeout: 600)

if get_option('sanitized_loops')
  sanitizers = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
  sanitized_loop_tests = executable(
    'sanitized-loop-tests',
    loop_sources,
    cpp_args: sanitizers,
    link_args: sanitizers,
    dependencies: test_deps,
    # With sanitizers g++ warns of things that cannot happen, so warnings are left to the other build of these.
    override_options: loop_options + ['werror=false'],
  )
  test('sanitized_loops', sanitized_loop_tests, suite: 'optimised', timeout: 600)
endif

if imgui_dep.found() and not meson.is_cross_build()
  test('panel', executable('panel-test', 'record/panel_test.cpp', dependencies: [test_deps, imgui_dep], override_options: quickly))
endif

subdir('fuzz')
if not has_games
  subdir_done()
endif

python = find_program('python3', native: true)
play = executable('play', 'programs/play.cpp', link_with: games_lib, dependencies: [tabula_sqlite_dep, fmt_dep])
native_demo = get_option('native_tools') == '' ? demo_exe.full_path() : get_option('native_tools') / 'tabula-demo'
test(
  'platform',
  python,
  args: [files('programs/platform_test.py'), play, lua_dep.found() ? [] : 'colony'],
  env: {'TABULA_DEMO': native_demo, 'PYTHONDONTWRITEBYTECODE': '1'},
  depends: has_tools ? demo_exe : [],
  timeout: 900,
)
if not has_tools
  subdir_done()
endif

test('layers', python, args: files('layers_test.py'))

programs = {'TABULA': tabula_exe.full_path(), 'TABULA_DEMO': demo_exe.full_path(), 'PYTHONDONTWRITEBYTECODE': '1'}
foreach name : ['attach', 'cli', 'demos', 'endurance', 'golden', 'prompt', 'real_files', 'recording', 'conformance', 'games']
  test(name, python, args: files('programs' / name + '_test.py'), env: programs, depends: [tabula_exe, demo_exe], suite: name, timeout: 900, priority: name == 'real_files' ? 1 : 0)
endforeach

# Selenium is installed for the system's own Python.
system_python = find_program('/usr/bin/python3', 'python3')
halting_game = executable('halting-game', 'programs/halting_game.cpp', dependencies: [tabula_remote_dep, fmt_dep])
foreach each : [['views', 'chromium'], ['states', 'chromium'], ['recording', 'chromium'], ['editing', 'chromium'], ['editing', 'firefox']]
  test(
    '_in_'.join(each),
    system_python,
    args: [files('programs/browser_@0@_test.py'.format(each[0])), each[1]],
    env: programs + {'TABULA_HALTING_GAME': halting_game.full_path()},
    depends: [tabula_exe, demo_exe, halting_game],
    suite: 'browser',
    timeout: 900,
  )
endforeach

if has_window
  test('window', python, args: files('programs/window_test.py'), env: programs, depends: [tabula_exe, demo_exe], suite: 'browser', timeout: 300)
endif

faults = shared_module('faults', 'programs/faults.cpp')
test('durability', python, args: files('programs/durability_test.py'), env: programs + {'FAULTS': faults.full_path()}, depends: [tabula_exe, demo_exe, faults], suite: 'durability', timeout: 900)

test(
  'compiler_errors',
  python,
  args: [files('compile/errors_test.py'), meson.project_source_root() / 'include', cpp.cmd_array()],
  suite: 'compile',
  timeout: 300,
)

# The manual's examples must compile and run, and leave no error unread.
foreach page : ['README', 'docs/tables', 'docs/members', 'docs/scripts', 'docs/queries', 'docs/indexes', 'docs/sql', 'docs/systems', 'docs/snapshots', 'docs/streaming', 'docs/local', 'docs/undo', 'docs/following', 'docs/saves', 'docs/content', 'docs/remote', 'docs/recorder', 'docs/from-entt-or-flecs']
  name = 'example_' + fs.name(page).underscorify()
  source = custom_target(
    input: meson.project_source_root() / page + '.md',
    output: name + '.cpp',
    command: [python, files('docs/extract.py'), '@INPUT@', '@OUTPUT@'],
  )
  example = executable(name, source, dependencies: [tabula_sqlite_dep, tabula_remote_dep], override_options: ['optimization=0'])
  test(name, python, args: [files('docs/run.py'), example], suite: 'docs')
endforeach
