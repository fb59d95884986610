# The page is put together here, so building it needs no other tool.
script = ''
foreach name : fs.read('scripts.txt').split()
  script += fs.read(name)
endforeach
page = fs.read('page.html').replace('/* style */', fs.read('style.css')).replace('/* script */', script)
configure_file(
  input: embed_template,
  output: 'inspector_page.hpp',
  configuration: {'NAME': 'inspector_page', 'SOURCE': 'tools/inspector', 'TEXT': page.replace('\n', next_literal)},
)
inspector_headers = include_directories('.')
