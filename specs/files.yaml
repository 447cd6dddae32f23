# yaml-language-server: $schema=../generated/spec.schema.json
description: Text files in one working folder.
keywords: [file, folder, directory, document, save, 文件, 文件夹, 目录, 文档, 保存]
closed: true
defaults: {timeout: 10}

$defs:
  Entry:
    type: object
    required: [name, kind]
    properties:
      name: {type: string}
      kind: {enum: [file, folder]}
  Written:
    type: object
    required: [characters]
    properties:
      characters: {type: integer}

tools:
  read_file:
    description: Read a text file.
    effect: read
    parameters:
      type: object
      required: [path]
      properties:
        path: {$ref: "common.yaml#/$defs/RelativePath"}
    returns: {type: string}
    examples:
      - {path: notes/todo.txt}

  write_file:
    description: Write a text file, and create its folders if they are missing.
    effect: write
    parameters:
      type: object
      required: [path, content]
      properties:
        path: {$ref: "common.yaml#/$defs/RelativePath"}
        content: {type: string, maxLength: 100000}
        mode:
          description: What to do if the file exists. `create` refuses to touch it.
          enum: [create, overwrite, append]
          default: create
    returns: {$ref: "#/$defs/Written"}
    examples:
      - {path: notes/todo.txt, content: "买牛奶\n", mode: append}

  list_files:
    description: List the files and folders in a folder, or in the working folder if no path is given.
    effect: read
    parameters:
      type: object
      properties:
        path: {$ref: "common.yaml#/$defs/RelativePath"}
    returns: {type: array, items: {$ref: "#/$defs/Entry"}}
    examples:
      - {}
      - {path: notes}

cases:
  - prompt: Show me the text of notes/todo.txt.
    tool: read_file
    arguments: {path: notes/todo.txt}
  - prompt: Which files are in the folder notes?
    tool: list_files
    accept: {path: [notes, notes/]}
  - prompt: Append the line "buy milk" to the file notes/todo.txt.
    tool: write_file
    arguments: {path: notes/todo.txt, mode: append}
