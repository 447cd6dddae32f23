tools:
  ship:
    description: Ship an order.
    effect: write
    parameters:
      required: [order_id]
      properties:
        order_id: {type: integer}
