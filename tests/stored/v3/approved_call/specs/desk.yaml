tools:
  tickets: {description: List the tickets., effect: read}
  refund:
    description: Refund a share of an order.
    effect: destructive
    parameters:
      required: [tenant]
      properties:
        tenant: {type: string, valueFrom: tenant}
        percent: {type: integer, default: 10}
