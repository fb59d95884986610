embed_template = files('embed.hpp.in')
foreach name : ['save_format']
  configure_file(
    input: embed_template,
    output: name + '_sql.hpp',
    configuration: {'NAME': name + '_sql', 'SOURCE': 'schema' / name + '.sql', 'TEXT': fs.read(name + '.sql')},
  )
endforeach
schema_headers = include_directories('.')
