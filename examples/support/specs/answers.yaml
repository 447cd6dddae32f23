description: How a run ends. This tool has no handler.
closed: true

tools:
  reply:
    description: Give your final reply.
    effect: read
    parameters:
      required: [message, solved]
      properties:
        message: {type: string}
        solved: {type: boolean}
