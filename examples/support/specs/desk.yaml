description: A help desk that serves several shops.
defaults: {repair: true}
closed: true

$defs:
  Order:
    type: object
    required: [id, item, placed, total]
    properties:
      id: {type: integer}
      item: {type: string}
      placed: {type: string, format: date}
      total: {type: string, format: decimal}

tools:
  list_orders:
    description: List the orders placed on or after a day.
    effect: read
    tags: [agent, manager]
    parameters:
      required: [tenant, since]
      properties:
        tenant: {type: string, valueFrom: tenant}
        since: {type: string, format: date}
    returns: {type: array, items: {$ref: "#/$defs/Order"}}

  open_ticket:
    description: Open a ticket, and get its number.
    effect: write
    tags: [agent, manager]
    parameters:
      required: [tenant, category, summary]
      properties:
        tenant: {type: string, valueFrom: tenant}
        category: {type: string, enumFrom: categories}
        summary: {type: string, maxLength: 500}
    returns: {type: integer}

  refund:
    description: Refund all or part of an order. An order can have one refund.
    effect: write
    approval:
      when: {properties: {amount: {exclusiveMinimum: 10}}}
    tags: [manager]
    parameters:
      required: [tenant, order_id, amount]
      properties:
        tenant: {type: string, valueFrom: tenant}
        order_id: {type: integer}
        amount: {type: number, format: decimal, exclusiveMinimum: 0, multipleOf: 0.01}
