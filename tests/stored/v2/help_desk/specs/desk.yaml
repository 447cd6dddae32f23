description: A help desk.
closed: true
defaults: {repair: true}
tools:
  list_tickets:
    description: List tickets.
    effect: read
    tags: [customer]
    aliases: [tickets]
    keep: [id]
    check_returns: warn
    parameters:
      required: [tenant]
      properties:
        tenant: {type: string, valueFrom: tenant}
        categories: {type: array, items: {type: string, enumFrom: categories}}
    returns: {type: array, items: {type: object, required: [id, title]}}
  refund:
    description: Refund an order.
    effect: destructive
    parameters: {required: [order], properties: {order: {type: integer}}}
  record: {description: Give a recording.}
