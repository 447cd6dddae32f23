# yaml-language-server: $schema=../generated/spec.schema.json
# Types that the toolsets share. A file with only $defs defines no tools.
$defs:
  City:
    description: A city's name, in Chinese or in Latin letters.
    type: string
    minLength: 1
    maxLength: 50
    pattern: "^[A-Za-z一-鿿 ]+$"
    errorMessage:
      pattern: Use only Chinese characters, Latin letters and spaces. 城市名只能包含汉字、字母和空格。
  RecordId:
    type: integer
    minimum: 1
    maximum: 9007199254740991
  Scalar:
    type: [string, number, boolean, "null"]
  Column:
    type: string
    format: sql-identifier
  RelativePath:
    description: A path inside the working folder, such as notes/todo.txt.
    type: string
    format: relative-path
    maxLength: 255
