foreach name : ['sql', 'csv', 'json', 'load', 'delta', 'recording', 'model']
  # Declared in every build, so that the linter knows how to compile it.
  target = static_library(name + '_fuzzer', name + '_fuzzer.cpp', dependencies: [tabula_sqlite_dep, sqlite_dep], build_by_default: false)
  if get_option('fuzz')
    executable(name + '-fuzzer', link_whole: target, link_with: mixed_model, dependencies: [tabula_sqlite_dep, sqlite_dep], link_args: '-fsanitize=fuzzer')
  endif
endforeach
