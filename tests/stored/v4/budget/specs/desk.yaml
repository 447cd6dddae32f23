tools:
  find:
    description: Find an order.
    effect: read
    parameters: {required: [id], properties: {id: {type: integer}}}
  verdict:
    description: Give the final answer.
    parameters: {required: [solved], properties: {solved: {type: boolean}}}
