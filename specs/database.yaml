# yaml-language-server: $schema=../generated/spec.schema.json
description: Users and their orders in the shop's database.
keywords: [database, user, customer, order, record, 数据库, 用户, 客户, 订单, 记录]
closed: true

$defs:
  UserById:
    type: object
    required: [id]
    properties:
      id: {$ref: "common.yaml#/$defs/RecordId"}
  UserByEmail:
    type: object
    required: [email]
    properties:
      email: {type: string, format: email}
  Filter:
    description: One condition, or a group of filters.
    oneOf:
      - $ref: "#/$defs/Condition"
      - $ref: "#/$defs/Group"
  Condition:
    type: object
    required: [column, op, value]
    properties:
      column: {enum: [id, user_id, item, total, status, note]}
      op: {enum: [eq, ne, lt, le, gt, ge]}
      value: {$ref: "common.yaml#/$defs/Scalar"}
  Group:
    type: object
    required: [match, filters]
    properties:
      match: {enum: [all, any]}
      filters:
        type: array
        minItems: 1
        maxItems: 20
        items: {$ref: "#/$defs/Filter"}
  User:
    type: object
    required: [id, name, email, note]
    properties:
      id: {type: integer}
      name: {type: string}
      email: {type: string}
      note: {type: [string, "null"]}
  Order:
    type: object
    required: [id, user_id, item, total, status, note]
    properties:
      id: {type: integer}
      user_id: {type: integer}
      item: {type: string}
      total: {type: number}
      status: {type: string}
      note: {type: [string, "null"]}
  Update:
    type: object
    required: [changed]
    properties:
      changed:
        description: The columns that were written.
        type: array
        items: {type: string}

tools:
  query_user:
    description: Look up one user, by id or by email address.
    effect: read
    cache: 60
    parameters:
      oneOf:
        - $ref: "#/$defs/UserById"
        - $ref: "#/$defs/UserByEmail"
    returns: {$ref: "#/$defs/User"}
    examples:
      - {id: 1}
      - {email: user1@example.com}

  query_order:
    description: List the orders that match a filter, newest first.
    effect: read
    cache: 60
    parameters:
      type: object
      properties:
        filter: {$ref: "#/$defs/Filter"}
        limit: {type: integer, minimum: 1, maximum: 100, default: 20}
    returns: {type: array, items: {$ref: "#/$defs/Order"}}
    examples:
      - filter:
          match: all
          filters:
            - {column: user_id, op: eq, value: 1}
            - {column: total, op: gt, value: 100}

  update_record:
    description: Change one user or order.
    effect: idempotent
    parameters:
      type: object
      required: [table, id]
      properties:
        table: {enum: [users, orders]}
        id: {$ref: "common.yaml#/$defs/RecordId"}
        values:
          description: New values by column. Users have name, email; orders have item, total, status.
          type: object
          propertyNames: {$ref: "common.yaml#/$defs/Column"}
          additionalProperties: {$ref: "common.yaml#/$defs/Scalar"}
        note:
          description: Omit to keep the note; null clears it.
          type: [string, "null"]
          maxLength: 500
    returns: {$ref: "#/$defs/Update"}
    examples:
      - {table: orders, id: 1, values: {status: shipped}}
      - {table: users, id: 1, note: null}

cases:
  - prompt: Which user has the email address user1@example.com?
    tool: query_user
    arguments: {email: user1@example.com}
  - prompt: List the 5 newest orders.
    tool: query_order
    arguments: {limit: 5}
  - prompt: Set the status of order 12 to shipped.
    tool: update_record
    arguments: {table: orders, id: 12, values: {status: shipped}}
