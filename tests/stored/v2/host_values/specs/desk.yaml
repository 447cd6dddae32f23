defaults: {repair: true}
tools:
  open_ticket:
    description: Open a ticket.
    parameters:
      required: [tenant, category]
      properties:
        tenant: {type: string, valueFrom: tenant}
        api_version: {type: string, default: v2, hidden: true}
        category: {type: string, enumFrom: categories}
        labels: {type: array, items: {type: string}}
        priority: {type: integer}
