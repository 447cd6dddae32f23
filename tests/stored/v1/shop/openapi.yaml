openapi: 3.1.0
info: {title: Pets, version: "1"}
paths:
  /pets:
    get:
      operationId: listPets
      summary: List the pets.
      tags: [pets]
      responses: {"204": {description: Nothing.}}
