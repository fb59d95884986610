http_client_dep = declare_dependency(
  link_with: static_library('http_client', 'exchange.cpp', dependencies: [fmt_dep, http_dep], build_by_default: false),
  include_directories: '.',
)
