prefix: desk
defaults: {tags: [agent], repair: true}
$defs:
  Tenant: {type: string, valueFrom: tenant}
tools:
  open:
    description: Open tickets.
    tags: [writer]
    aliases: [create]
    deprecated: Use open_case.
    check_returns: warn
    parameters:
      required: [tickets]
      properties:
        version: {type: string, default: v2, hidden: true}
        tickets:
          type: array
          items:
            type: object
            required: [tenant, category]
            properties:
              tenant: {$ref: "#/$defs/Tenant"}
              category: {type: [string, null], enumFrom: categories}
    returns:
      type: object
      properties:
        id: {type: integer}
        secret: {type: string}
        app.io/name: {type: string}
    keep: [id, [app.io/name]]
  forward: {description: Forwarded., mcp: {name: upstream, annotated: false}}
  known: {description: Forwarded too., mcp: upstream, effect: read}
