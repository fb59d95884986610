# Says which parts are built, and why any is left out. A part has its option, what it needs before its dependencies
# are looked for, and those dependencies.
parts = {
  'tabula-sqlite': ['sqlite', {}, {'SQLite 3.37 or later': sqlite_dep.found()}],
  'tabula-remote': [
    'remote',
    {'a system that can listen on a port': not is_web},
    {'the headers of Boost 1.74 or later': has_boost, 'nlohmann/json': json_dep.found()},
  ],
  'programs': [
    'tools',
    {'a POSIX system': has_posix, 'tabula-sqlite': has_sqlite, 'tabula-remote': has_remote},
    {'CLI11': cli11_dep.found(), 'libedit': libedit_dep.found(), 'glm': glm_dep.found()},
  ],
  'colony demo': ['tools', {'the programs': has_games}, {'Lua 5.4': lua_dep.found()}],
  'demo window': ['tools', {'the programs': has_tools}, {'Dear ImGui': imgui_dep.found(), 'SDL2': sdl_dep.found()}],
  'tests': ['tests', {'tabula-sqlite': has_sqlite}, {'doctest': has_tests}],
}

summary('tabula', 'built', section: 'Parts')
foreach name, part : parts
  option = get_option(part[0])
  state = 'built'
  if option.disabled()
    state = 'left out: the option "@0@" is disabled'.format(part[0])
  elif option.auto() and meson.is_subproject() and part[0] in ['tools', 'tests']
    state = 'left out of a subproject, unless the option "@0@" is enabled'.format(part[0])
  endif
  foreach needs : [part[1], part[2]]
    missing = []
    foreach what, found : needs
      missing += found ? [] : what
    endforeach
    if state == 'built' and missing.length() > 0
      state = 'left out: it needs ' + ' and '.join(missing)
    endif
  endforeach
  summary(name, state, section: 'Parts')
endforeach
