closed: true
$defs:
  Status: {enum: [open, paid]}
  Order:
    type: object
    required: [id, status]
    properties:
      id: {type: integer}
      status: {$ref: "#/$defs/Status"}
      total: {type: number, format: decimal}
tools:
  save:
    parameters:
      required: [order]
      properties:
        order: {$ref: "#/$defs/Order"}
        day: {type: string, format: date}
        at: {type: string, format: date-time}
        time: {type: string, format: time}
        key: {type: string, format: uuid}
        tip: {type: string, format: decimal}
    returns: {$ref: "#/$defs/Order"}
