# The page is put together here, so building it needs no other tool.
script = ''
foreach name : ['api', 'dom', 'result_table', 'tables', 'entity', 'editor', 'map', 'timing', 'diagram', 'main']
  script += fs.read(name + '.js')
endforeach
page = fs.read('page.html').replace('/* style */', fs.read('style.css')).replace('/* script */', script)
configure_file(
  input: embed_template,
  output: 'inspector_page.hpp',
  configuration: {'NAME': 'inspector_page', 'SOURCE': 'tools/inspector', 'TEXT': page},
)
inspector_headers = include_directories('.')
