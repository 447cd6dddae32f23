tools:
  edit_note:
    description: Edit a note.
    parameters:
      required: [id]
      properties:
        id: {type: string, pattern: '^\d+$'}
        text: {type: [string, "null"], description: Null clears it.}
