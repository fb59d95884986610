foreach name : ['save_format']
  configure_file(
    input: 'embed.hpp.in',
    output: name + '_sql.hpp',
    configuration: {'NAME': name, 'TEXT': fs.read(name + '.sql')},
  )
endforeach
schema_headers = include_directories('.')
