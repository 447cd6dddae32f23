tools:
  find:
    description: Find an order.
    effect: read
    parameters:
      required: [id]
      properties:
        id: {type: integer}
        note: {type: [string, "null"]}
  refund:
    description: Refund a sum.
    effect: destructive
    parameters:
      required: [cents]
      properties:
        cents: {type: integer}
  verdict:
    description: Give the final answer.
    parameters:
      required: [solved]
      properties:
        solved: {type: boolean}
