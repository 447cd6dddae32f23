tools:
  update_note:
    description: Change a note.
    tags: [edit]
    aliases: [edit_note]
    parameters:
      required: [id, owner]
      properties:
        id: {type: integer, minimum: 1}
        owner: {type: string, valueFrom: user}
        pinned: {type: boolean, default: false}
        labels: {type: object, additionalProperties: {type: string}}
    returns: {required: [id], properties: {id: {type: integer}}}
    keep: [id]
  purge:
    description: Delete every note.
    effect: destructive
