description: A help desk that is reached over HTTP.
tools:
  open_ticket:
    description: Open a ticket.
    parameters:
      required: [tenant, title]
      properties:
        tenant: {type: string, valueFrom: tenant}
        title: {type: string}
        priority: {type: integer, default: 3}
    http: {method: POST, path: "/tenants/{tenant}/tickets"}
  find_tickets:
    description: Find tickets.
    effect: read
    parameters:
      properties:
        labels: {type: array, items: {type: string}}
        range: {properties: {from: {type: integer}}}
        folder: {type: string}
        trace: {type: string}
        theme: {type: string}
    http:
      method: GET
      path: /tickets
      query: [labels]
      header: [trace]
      cookie: [theme]
      accept: application/json
      encoding:
        labels: {explode: false}
        range: {style: deepObject}
        folder: {allow_reserved: true}
        trace: {name: X-Trace}
  attach:
    description: Attach a file to a ticket.
    parameters:
      required: [id, form]
      properties:
        id: {type: integer}
        form: {properties: {photo: {type: string}}}
    http:
      method: POST
      path: /tickets/{id}/files
      body: form
      content_type: multipart/form-data
      encoding:
        form: {fields: {photo: {file: true, base64: true, content_type: image/png}}}
  search:
    description: Search everything.
    effect: read
    parameters:
      properties:
        terms: {type: object}
        text: {type: string}
    http: {method: QUERY, path: /search, querystring: terms, body: [text]}
