# toolbake: ignore-file[long-description]
version: 1
description: A shop.
keywords: [stock, 库存]
closed: true
defaults: {timeout: 10}
x-sku: &sku {$ref: "shared/common.yml#/$defs/Sku"}
$defs:
  Stock: {type: object, required: [count], properties: {count: {type: integer}}}
tools:
  count:
    title: Count
    description: How many of an item are in stock.
    effect: read
    cache: true
    retries: 0
    max_result_tokens: 100
    parameters: {required: [sku], properties: {sku: *sku}}
    returns: {$ref: "#/$defs/Stock"}
    examples: [{sku: AB}]
  edit:
    description: Change an item's details.
    effect: idempotent
    after: [count]
    defer: true
    parameters:
      properties:
        from: {type: string, format: date}
        content-type: {enum: [a, b], default: a}
        note: {type: [string, null]}
        size: {type: object, properties: {width: {type: number}}}
        tags: {type: object, additionalProperties: {type: integer}}
        file: {type: string, format: relative-path}
        column: {type: string, format: sql-identifier}
        word: {type: string, format: shell-safe}
        price:
          oneOf:
            - {type: object, required: [kind], properties: {kind: {const: free}}}
            - {type: object, required: [kind, cents], properties: {kind: {const: paid}, cents: {type: integer}}}
    returns: {type: array, items: {type: string}}
