# One tool for each thing that some provider cannot take as written.
$defs:
  Node:
    type: object
    required: [name]
    properties:
      name: {type: string}
      children: {type: array, items: {$ref: "#/$defs/Node"}}
tools:
  absence:
    description: Optional, nullable and defaulted fields.
    parameters:
      properties:
        unit: {enum: [c, f], default: c}
        note: {type: [string, "null"]}
  constraints:
    description: Bounds, patterns and formats.
    parameters:
      required: [pattern, count, link]
      properties:
        pattern: {type: string, pattern: "^(?!x)", maxLength: 9}
        count: {enum: [1, 2]}
        link: {type: string, format: uri}
  containers:
    description: A map, a free-form value and a tuple.
    parameters:
      required: [map, any, pair]
      properties:
        map: {type: object, additionalProperties: {type: integer}}
        any: {}
        pair: {type: array, prefixItems: [{type: string}, {type: number}], items: false}
  recursion:
    description: A type that holds itself.
    parameters: {required: [root], properties: {root: {$ref: "#/$defs/Node"}}}
  root.union:
    description: A union at the root, and names that are refused.
    parameters:
      oneOf:
        - {required: [by, "id[]"], properties: {by: {const: id}, "id[]": {type: integer}}}
        - {required: [by], properties: {by: {const: all}}}
