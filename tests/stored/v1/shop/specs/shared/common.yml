$defs:
  Sku: {type: string, pattern: "^[A-Z]+$", errorMessage: {pattern: Use capitals.}}
