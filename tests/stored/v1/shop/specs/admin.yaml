prefix: admin
tools:
  wipe:
    description: Erase everything, and show a picture of it.
    effect: destructive
    approval: true
    timeout: null
