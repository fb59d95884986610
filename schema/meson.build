embed_template = files('embed.hpp.in')
# MSVC limits the length of a string literal, so each line of an embedded text is one.
next_literal = '\n)embedded" R"embedded('

configure_file(
  input: embed_template,
  output: 'save_format_sql.hpp',
  configuration: {
    'NAME': 'save_format_sql',
    'SOURCE': 'schema/save_format.sql',
    'TEXT': fs.read('save_format.sql').replace('\n', next_literal),
  },
)
schema_headers = include_directories('.')
